#include "targets/dpdk/replay.h"

#include <inttypes.h>
#include <rte_cycles.h>
#include <signal.h>
#include <stdio.h>
#include <time.h>

#define CAPTURE_PORT 0
#define FRAMES_BETWEEN_REPORTS 32768
#define NANOSECONDS 1000000000

static volatile sig_atomic_t stopping;

static void stop(int number)
{
    (void)number;
    stopping = 1;
}

static double cpu_seconds(void)
{
    struct timespec now;

    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / NANOSECONDS;
}

static void send_to_host(struct replay *replay, const struct p4_output *out, uint64_t nanoseconds)
{
    uint32_t length = out->head_length + out->tail_length;

    memcpy(mempcpy(replay->to_host, out->head, out->head_length), out->tail, out->tail_length);
    replay->host_packets++;
    replay->host_bytes += length;

    uint64_t start = rte_rdtsc();
    host_receive(replay->host, replay->to_host, length,
                 (struct host_stamp){.nanoseconds = nanoseconds, .frame_number = replay->packets});
    replay->host_cycles += rte_rdtsc() - start;
}

static void write_forwarded(struct replay *replay, const struct p4_output *out,
                            const struct capture_frame *frame)
{
    /* The host may release earlier frames too, but holds none that a snap length has cut. */
    bool is_as_long = out->head_length + out->tail_length == frame->length;

    capture_write(replay->writer, frame->nanoseconds, is_as_long ? frame->wire_length : 0,
                  out->head, out->head_length, out->tail, out->tail_length);
}

/* Follows one frame, and every message that it causes, to the end. */
static void run_frame(struct replay *replay, const struct capture_frame *frame)
{
    const uint8_t *bytes = frame->data;
    uint32_t length = frame->length;
    uint32_t port = CAPTURE_PORT;
    struct p4_output out;

    replay->packets++;
    replay->bytes += length;
    do {
        if (nic_run(replay->nic, port, bytes, length, frame->nanoseconds / NANOSECONDS, &out)) {
            if (out.port == WEIR_HOST_PORT)
                send_to_host(replay, &out, frame->nanoseconds);
            else if (replay->writer)
                write_forwarded(replay, &out, frame);
        }
        port = WEIR_HOST_PORT;
    } while ((bytes = message_queue_pop(&replay->to_nic, &length)));
}

/* The host's last messages only count the frames that it gave up, so nothing leaves the NIC. */
static void finish(struct replay *replay)
{
    uint64_t start = rte_rdtsc();
    struct p4_output out;
    uint32_t length;

    host_finish(replay->host);
    replay->host_cycles += rte_rdtsc() - start;
    for (const uint8_t *bytes; (bytes = message_queue_pop(&replay->to_nic, &length));)
        nic_run(replay->nic, WEIR_HOST_PORT, bytes, length, 0, &out);
}

static void report_progress(const struct replay *replay)
{
    if (replay->progress_fd >= 0)
        dprintf(replay->progress_fd, "%" PRIu64 " %" PRIu64 "\n", capture_position(replay->capture),
                capture_size(replay->capture));
}

void replay_run(struct replay *replay)
{
    struct capture_frame frame;
    /* No SA_RESTART, so that a read from a silent pipe ends too. */
    struct sigaction action = {.sa_handler = stop};

    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    report_progress(replay);

    double start_seconds = cpu_seconds();
    uint64_t start_cycles = rte_rdtsc();
    while (!stopping && capture_next(replay->capture, &frame)) {
        run_frame(replay, &frame);
        if (replay->packets % FRAMES_BETWEEN_REPORTS == 0)
            report_progress(replay);
    }
    finish(replay);
    replay->cycles = rte_rdtsc() - start_cycles;
    replay->cpu_seconds = cpu_seconds() - start_seconds;
    report_progress(replay);
}

json_t *replay_report(const struct replay *replay)
{
    /* Reading the CPU clock takes a system call, so cycles share it out between the two. */
    double host_seconds =
        replay->cpu_seconds * (double)replay->host_cycles / (double)(replay->cycles + 1);
    /* clang-format off */
    json_t *stats = json_pack(
        "{sI sI sI sI sI s{sf sf}}",
        "packets", (json_int_t)replay->packets,
        "bytes", (json_int_t)replay->bytes,
        "port_drops", (json_int_t)replay->to_nic.lost,
        "host_packets", (json_int_t)replay->host_packets,
        "host_bytes", (json_int_t)replay->host_bytes,
        "cpu_seconds", "nic", replay->cpu_seconds - host_seconds, "host", host_seconds);
    /* clang-format on */

    nic_report(replay->nic, stats);
    host_group_report(replay->hosts, stats);
    return stats;
}
