/* weir-dpdk: the software NIC and the host matcher in one program. */
#include <errno.h>
#include <rte_eal.h>
#include <signal.h>
#include <stdlib.h>

#include "targets/dpdk/complain.h"
#include "targets/dpdk/eal.h"
#include "targets/dpdk/replay.h"

static bool open_capture(struct replay *replay, const struct options *options)
{
    char error[CAPTURE_ERROR_SIZE];

    replay->capture = capture_open(options->read, error);
    return replay->capture || complain("%s", error);
}

static bool open_writer(struct replay *replay, const struct options *options)
{
    char error[CAPTURE_ERROR_SIZE];

    if (!options->write)
        return true;
    replay->writer = capture_writer_open(options->write, error);
    return replay->writer || complain("%s", error);
}

static bool open_host(struct replay *replay, const struct options *options, struct region *database)
{
    char error[HOST_ERROR_SIZE];

    if (!region_load(database, options->host_database))
        return complain("%s: %s", options->host_database, strerror(errno));
    struct host_group_config shared = {
        .rules = {.database = database->start, .size = database->size},
        .workers = 1,
        .eve_path = options->eve,
        .fast_log_path = options->fast_log,
        .logs_payload = options->log_payload,
        .logs_packet = options->log_packet,
        .batches_logs = capture_size(replay->capture) > 0,
        .flow_handles = NIC_FLOW_HANDLES,
    };
    struct host_config config = {
        .largest_body = REPLAY_LARGEST_BODY,
        .send = message_queue_push,
        .link = &replay->to_nic,
    };
    replay->hosts = host_group_open(&shared, error);
    replay->host = replay->hosts ? host_open(replay->hosts, &config, error) : NULL;
    return replay->host || complain("%s", error);
}

static bool run(struct replay *replay, const struct options *options)
{
    replay->progress_fd = options->progress_fd;
    replay_run(replay);

    const char *problem = capture_problem(replay->capture);
    bool succeeded = !capture_failed(replay->capture);
    if (problem)
        complain("%s%s", succeeded ? "warning: " : "", problem);

    json_t *stats = replay_report(replay);
    if (json_dump_file(stats, options->stats, JSON_INDENT(2) | JSON_REAL_PRECISION(6)))
        succeeded = complain("%s: %s", options->stats, strerror(errno));
    json_decref(stats);
    return succeeded;
}

static bool close_all(struct replay *replay)
{
    char host_error[HOST_ERROR_SIZE];
    char writer_error[CAPTURE_ERROR_SIZE];
    bool succeeded = true;

    if (replay->hosts && !host_group_close(replay->hosts, host_error))
        succeeded = complain("%s", host_error);
    if (replay->writer && !capture_writer_close(replay->writer, writer_error))
        succeeded = complain("%s", writer_error);
    if (replay->nic)
        nic_close(replay->nic);
    message_queue_free(&replay->to_nic);
    return succeeded;
}

int main(int count, char **arguments)
{
    static struct replay replay;
    struct options options;
    struct region database = {0};

    /* A closed pipe is then an error with a message, like a full disk. */
    (void)signal(SIGPIPE, SIG_IGN);
    if (!options_parse(&options, count, arguments) || !open_capture(&replay, &options))
        return EXIT_FAILURE;

    bool succeeded = eal_start();
    if (succeeded) {
        succeeded = (replay.nic = nic_open(&options)) && open_writer(&replay, &options) &&
                    open_host(&replay, &options, &database) && run(&replay, &options);
        succeeded &= close_all(&replay);
        rte_eal_cleanup();
    }
    region_release(&database);
    capture_close(replay.capture);
    return succeeded ? EXIT_SUCCESS : EXIT_FAILURE;
}
