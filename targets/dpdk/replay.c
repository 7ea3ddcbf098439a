#include <inttypes.h>
#include <rte_cycles.h>
#include <signal.h>
#include <stdio.h>

#include "p4src/dpi_codec.h"
#include "targets/dpdk/complain.h"
#include "targets/dpdk/matcher.h"
#include "targets/dpdk/message_queue.h"
#include "targets/dpdk/nic.h"
#include "targets/dpdk/ports/spread.h"
#include "targets/dpdk/recorder.h"
#include "targets/dpdk/roles.h"
#include "targets/dpdk/stats.h"

#define CAPTURE_PORT 0
#define FRAMES_BETWEEN_REPORTS 32768
/* A P4 program may put headers before the largest frame. */
#define LARGEST_MESSAGE (P4_HEAD_BYTES + CAPTURE_LARGEST_FRAME)

struct replay {
    const struct options *options;
    struct capture *capture;
    struct recorder recorder;
    FILE *digests; /* May be NULL. */
    struct nic *nic;
    struct matcher matcher;
    struct host *hosts[MOST_WORKERS];
    struct message_queue to_nic;

    struct capture_frame frame;
    uint64_t frame_number;
    uint64_t cycles, host_cycles;
    double cpu_seconds;

    uint8_t to_host[LARGEST_MESSAGE];
};

static volatile sig_atomic_t stopping;

static void stop(int number)
{
    (void)number;
    stopping = 1;
}

static void send_to_host(struct replay *replay, uint32_t worker, const struct p4_output *out)
{
    struct nic_core *core = &replay->nic->cores[worker];
    struct host_stamp stamp = {replay->frame.nanoseconds, replay->frame_number};
    uint32_t length = out->head_length + out->tail_length;

    if (length > sizeof replay->to_host) {
        replay->to_nic.lost++;
        return;
    }
    memcpy(mempcpy(replay->to_host, out->head, out->head_length), out->tail, out->tail_length);
    core->counts.host_packets++;
    core->counts.host_bytes += length;

    uint64_t start = rte_rdtsc();
    host_receive(replay->hosts[worker], replay->to_host, length, stamp);
    replay->host_cycles += rte_rdtsc() - start;
}

/* Follows a frame or a message, and every message that it causes, to the end. */
static inline void follow(struct replay *replay, uint32_t worker, uint32_t port,
                          const uint8_t *bytes, uint32_t length)
{
    do {
        const struct p4_output *for_host = NULL;
        const struct p4_output *out =
            nic_run(&replay->nic->cores[worker], port, bytes, length, replay->frame.nanoseconds);

        for (; out; out = out->next) {
            if (out->port == WEIR_HOST_PORT)
                for_host = for_host ? for_host : out;
            else if (replay->options->write)
                recorder_write(&replay->recorder, out, &replay->frame);
        }
        /* This comes last, since the host's answer takes the place of `bytes`. */
        if (for_host)
            send_to_host(replay, worker, for_host);
        port = WEIR_HOST_PORT;
    } while ((bytes = message_queue_pop(&replay->to_nic, &length)));
}

/* A line is the frame's number, and its digests in hexadecimal. */
static void write_digests(struct replay *replay)
{
    uint8_t taken[4096];

    for (size_t size;
         (size = p4_pipeline_take_digests(replay->nic->pipeline, taken, sizeof taken));) {
        (void)fprintf(replay->digests, "%" PRIu64 " ", replay->frame_number);
        for (size_t i = 0; i < size; i++)
            (void)fprintf(replay->digests, "%02x", taken[i]);
        (void)fputc('\n', replay->digests);
    }
}

static void run_frame(struct replay *replay)
{
    const struct capture_frame *frame = &replay->frame;
    uint32_t workers = replay->nic->core_count;
    uint32_t worker = workers > 1 ? spread_owner(frame->data, frame->length, workers) : 0;

    replay->frame_number++;
    replay->nic->cores[worker].counts.packets++;
    replay->nic->cores[worker].counts.bytes += frame->length;
    follow(replay, worker, CAPTURE_PORT, frame->data, frame->length);
    if (replay->digests)
        write_digests(replay);
}

/* The host's last messages only count the frames that it gave up, so nothing leaves the NIC. */
static void finish(struct replay *replay, uint32_t worker)
{
    uint64_t start = rte_rdtsc();
    uint32_t length;

    host_finish(replay->hosts[worker]);
    replay->host_cycles += rte_rdtsc() - start;
    for (const uint8_t *bytes; (bytes = message_queue_pop(&replay->to_nic, &length));)
        nic_run(&replay->nic->cores[worker], WEIR_HOST_PORT, bytes, length,
                replay->frame.nanoseconds);
}

static void report_progress(const struct replay *replay)
{
    if (replay->options->progress_fd >= 0)
        dprintf(replay->options->progress_fd, "%" PRIu64 " %" PRIu64 "\n",
                capture_position(replay->capture), capture_size(replay->capture));
}

static void run_capture(struct replay *replay)
{
    /* No SA_RESTART, so that a read from a silent pipe ends too. */
    struct sigaction action = {.sa_handler = stop};

    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    report_progress(replay);
    p4_pipeline_tidy(replay->nic->pipeline);
    for (uint32_t i = 0; i < replay->nic->core_count; i++)
        p4_worker_enter(replay->nic->cores[i].p4);

    double start_seconds = cpu_seconds();
    uint64_t start_cycles = rte_rdtsc();
    while (!stopping && capture_next(replay->capture, &replay->frame)) {
        run_frame(replay);
        if (replay->frame_number % FRAMES_BETWEEN_REPORTS == 0)
            report_progress(replay);
    }
    for (uint32_t i = 0; i < replay->nic->core_count; i++) {
        finish(replay, i);
        p4_worker_leave(replay->nic->cores[i].p4);
    }
    replay->cycles = rte_rdtsc() - start_cycles;
    replay->cpu_seconds = cpu_seconds() - start_seconds;
    report_progress(replay);
}

static bool conclude(struct replay *replay)
{
    const char *problem = capture_problem(replay->capture);
    bool succeeded = !capture_failed(replay->capture);
    if (problem)
        complain("%s%s", succeeded ? "warning: " : "", problem);

    /* Reading the CPU clock takes a system call, so cycles share it out between the two. */
    double host_seconds =
        replay->cpu_seconds * (double)replay->host_cycles / (double)(replay->cycles + 1);
    json_t *stats = json_object();

    nic_report(replay->nic, stats);
    stats_add(stats, "port_drops", replay->to_nic.lost);
    stats_set_cpu_seconds(stats, "nic", replay->cpu_seconds - host_seconds);
    stats_set_cpu_seconds(stats, "host", host_seconds);
    host_group_report(replay->matcher.group, stats);
    return stats_write(stats, replay->options->stats) && succeeded;
}

static bool open_hosts(struct replay *replay)
{
    char error[HOST_ERROR_SIZE];
    struct host_config config = {
        .largest_body = CAPTURE_LARGEST_FRAME, .send = message_queue_push, .link = &replay->to_nic};

    if (!replay->matcher.group)
        return complain("the host matcher has no rules");
    for (; config.worker < replay->options->workers; config.worker++)
        if (!(replay->hosts[config.worker] = host_open(replay->matcher.group, &config, error)))
            return complain("%s", error);
    return true;
}

static bool set_up(struct replay *replay, const struct options *options)
{
    const struct service services[] = {
        {NIC_COMMANDS, replay->nic}, {MATCHER_COMMANDS, &replay->matcher}, {0}};

    matcher_prepare(&replay->matcher, options, options->workers);
    /* Several workers' batches would take the alerts out of order. */
    replay->matcher.config.batches_logs =
        capture_size(replay->capture) > 0 && options->workers == 1;
    if (options->digest_fd >= 0 && !(replay->digests = fdopen(options->digest_fd, "w")))
        return complain("digests cannot be handed over");
    return recorder_open(&replay->recorder, options) &&
           requests_run_file(options->requests, services) && open_hosts(replay);
}

bool run_replay(const struct options *options)
{
    static struct replay replay;
    char error[CAPTURE_ERROR_SIZE];

    replay.options = options;
    if (!(replay.capture = capture_open(options->read, error)))
        return complain("%s", error);

    bool succeeded = (replay.nic = nic_open(options)) && set_up(&replay, options);
    if (succeeded) {
        run_capture(&replay);
        succeeded = conclude(&replay);
    }
    succeeded &= matcher_close(&replay.matcher);
    succeeded &= recorder_close(&replay.recorder);
    if (replay.digests)
        (void)fclose(replay.digests);
    if (replay.nic)
        nic_close(replay.nic);
    message_queue_free(&replay.to_nic);
    capture_close(replay.capture);
    return succeeded;
}
