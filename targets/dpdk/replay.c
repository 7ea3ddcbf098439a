/* A run on a capture: sets up NIC, host matcher and replayers, and writes the stats. */
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>

#include "targets/dpdk/complain.h"
#include "targets/dpdk/eal.h"
#include "targets/dpdk/matcher.h"
#include "targets/dpdk/replayer.h"
#include "targets/dpdk/roles.h"
#include "targets/dpdk/stats.h"

static struct replay replay;
static struct matcher matcher;
static struct replayer replayers[MOST_WORKERS];

static void stop(int number)
{
    (void)number;
    replay.stops = true;
}

static bool open_replayer(void)
{
    struct replayer *replayer = &replayers[replay.replayer_count];
    char error[CAPTURE_ERROR_SIZE];

    replayer->replay = &replay;
    replayer->number = replay.replayer_count++;
    replayer->capture = capture_open(replay.options->read, error);
    return replayer->capture || complain("%s", error);
}

/* Several need a file that each can read, and no output that keeps the order of the frames. */
static bool open_replayers(const struct options *options)
{
    bool succeeded = open_replayer();

    if (succeeded && capture_size(replayers[0].capture) && !options->write && !options->survey &&
        options->digest_fd < 0)
        while (succeeded && replay.replayer_count < options->workers)
            succeeded = open_replayer();
    return succeeded;
}

static void *run_in_thread(void *argument)
{
    struct replayer *replayer = argument;

    eal_adopt_thread(replayer->number);
    replayer_run(replayer);
    return NULL;
}

static bool run_replayers(void)
{
    /* No SA_RESTART, so that a read from a silent pipe ends too. */
    struct sigaction action = {.sa_handler = stop};
    pthread_t threads[MOST_WORKERS];
    uint32_t running = 1;
    int error = 0;

    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    p4_pipeline_tidy(replay.nic->pipeline);
    while (running < replay.replayer_count &&
           !(error = pthread_create(&threads[running], NULL, run_in_thread, &replayers[running])))
        running++;
    for (uint32_t i = running; i < replay.replayer_count; i++) {
        replayers[i].frame_number = UINT64_MAX;
        replay.stops = true;
    }
    replayer_run(&replayers[0]);
    while (--running)
        pthread_join(threads[running], NULL);
    return !error || complain("cannot start a worker: %s", strerror(error));
}

static bool has_bounds(const struct options *options)
{
    return options->max_flows || options->store_mib || options->parser_mib ||
           options->fragment_mib || options->host_mib;
}

static bool conclude(void)
{
    const char *problem = capture_problem(replayers[0].capture);
    bool succeeded = !capture_failed(replayers[0].capture);
    if (problem)
        complain("%s%s", succeeded ? "warning: " : "", problem);

    json_t *stats = json_object();
    double nic_seconds = 0, host_seconds = 0;

    nic_report(replay.nic, stats);
    stats_add(stats, "cut_frames", capture_cut_frames(replayers[0].capture));
    for (uint32_t i = 0; i < replay.replayer_count; i++) {
        stats_add(stats, "port_drops", replayers[i].to_nic.lost);
        nic_seconds += replayers[i].nic_seconds;
        host_seconds += replayers[i].host_seconds;
    }
    stats_set_cpu_seconds(stats, "nic", nic_seconds);
    stats_set_cpu_seconds(stats, "host", host_seconds);
    host_group_report(matcher.group, stats);
    if (replay.survey)
        succeeded &= survey_report(replay.survey, stats, replay.options->survey);
    /* The rest is the same for any number of workers. */
    if (!has_bounds(replay.options))
        json_object_del(stats, "pools");
    return stats_write(stats, replay.options->stats) && succeeded;
}

static bool open_hosts(void)
{
    char error[HOST_ERROR_SIZE];

    if (!matcher.group)
        return complain("the host matcher has no rules");
    for (uint32_t i = 0; i < replay.options->workers; i++) {
        struct host_config config = replayer_host_config(&replayers[i % replay.replayer_count], i);

        if (!(replay.hosts[i] = host_open(matcher.group, &config, error)))
            return complain("%s", error);
    }
    return true;
}

static bool set_up(const struct options *options)
{
    const struct service services[] = {
        {NIC_COMMANDS, replay.nic}, {MATCHER_COMMANDS, &matcher}, {0}};

    matcher_prepare(&matcher, options, options->workers);
    /* Batches would take the alerts of workers that take turns out of order. */
    matcher.config.batches_logs =
        capture_size(replayers[0].capture) > 0 && options->workers == replay.replayer_count;
    if (options->digest_fd >= 0 && !(replay.digests = fdopen(options->digest_fd, "w")))
        return complain("digests cannot be handed over");
    if (options->survey && !(replay.survey = survey_open()))
        return false;
    return recorder_open(&replay.recorder, options) &&
           requests_run_file(options->requests, services) && open_hosts();
}

bool run_replay(const struct options *options)
{
    replay.options = options;
    replay.replayers = replayers;
    bool succeeded = open_replayers(options) && (replay.nic = nic_open(options)) &&
                     set_up(options) && run_replayers() && conclude();

    succeeded &= matcher_close(&matcher);
    succeeded &= recorder_close(&replay.recorder);
    survey_close(replay.survey);
    if (replay.digests)
        (void)fclose(replay.digests);
    if (replay.nic)
        nic_close(replay.nic);
    for (uint32_t i = 0; i < replay.replayer_count; i++) {
        message_queue_free(&replayers[i].to_nic);
        if (replayers[i].capture)
            capture_close(replayers[i].capture);
    }
    return succeeded;
}
