#include "targets/dpdk/replayer.h"

#include <inttypes.h>
#include <rte_cycles.h>
#include <rte_pause.h>

#include "p4src/dpi_codec.h"
#include "targets/dpdk/ports/spread.h"

#define CAPTURE_PORT 0
#define FRAMES_BETWEEN_REPORTS 32768
#define FRAMES_BETWEEN_STEPS 8
#define SPINS_BEFORE_A_NAP 2000

static void take_message(void *link, const uint8_t *header, const uint8_t *body, uint32_t length)
{
    message_queue_push(&((struct replayer *)link)->to_nic, header, body, length);
}

/* No two wait at the same number, and the earliest never waits. */
static void await_turn(void *link)
{
    struct replayer *replayer = link;
    const struct replay *replay = replayer->replay;
    uint64_t start = rte_rdtsc();

    for (uint32_t i = 0; i < replay->replayer_count; i++) {
        for (int spins = 0; replay->replayers[i].frame_number < replayer->frame_number; spins++) {
            if (spins < SPINS_BEFORE_A_NAP)
                rte_pause();
            else
                nap(10 * MICROSECOND);
        }
    }
    replayer->waiting_cycles += rte_rdtsc() - start;
}

struct host_config replayer_host_config(struct replayer *replayer, uint32_t worker)
{
    return (struct host_config){
        .worker = worker,
        .largest_body = CAPTURE_LARGEST_FRAME,
        .send = take_message,
        .link = replayer,
        .await_turn = replayer->replay->replayer_count > 1 ? await_turn : NULL,
    };
}

static bool serves(const struct replayer *replayer, uint32_t worker)
{
    return replayer->replay->replayer_count == 1 || worker == replayer->number;
}

static void send_to_host(struct replayer *replayer, uint32_t worker, const struct p4_output *out)
{
    struct nic_core *core = &replayer->replay->nic->cores[worker];
    struct host_stamp stamp = {replayer->frame.nanoseconds, replayer->frame_number};
    uint32_t length = out->head_length + out->tail_length;

    if (length > sizeof replayer->to_host) {
        replayer->to_nic.lost++;
        return;
    }
    memcpy(mempcpy(replayer->to_host, out->head, out->head_length), out->tail, out->tail_length);
    core->counts.host_packets++;
    core->counts.host_bytes += length;
    if (replayer->replay->survey)
        survey_note(replayer->replay->survey, replayer->to_host, length);

    uint64_t start = rte_rdtsc();
    host_receive(replayer->replay->hosts[worker], replayer->to_host, length, stamp);
    replayer->host_cycles += rte_rdtsc() - start;
}

/* Follows the frame, and every message that it causes, to the end. */
static void run_frame(struct replayer *replayer, uint32_t worker)
{
    struct replay *replay = replayer->replay;
    struct nic_core *core = &replay->nic->cores[worker];
    const uint8_t *bytes = replayer->frame.data;
    uint32_t length = replayer->frame.length;
    uint32_t port = CAPTURE_PORT;

    core->counts.packets++;
    core->counts.bytes += length;
    do {
        const struct p4_output *for_host = NULL;
        const struct p4_output *out =
            nic_run(core, port, bytes, length, replayer->frame.nanoseconds);

        for (; out; out = out->next) {
            if (out->port == WEIR_HOST_PORT)
                for_host = for_host ? for_host : out;
            else if (replay->options->write)
                recorder_write(&replay->recorder, out, &replayer->frame);
        }
        /* This comes last, since the host's answer takes the place of `bytes`. */
        if (for_host)
            send_to_host(replayer, worker, for_host);
        port = WEIR_HOST_PORT;
    } while ((bytes = message_queue_pop(&replayer->to_nic, &length)));
}

/* A line is the frame's number, and its digests in hexadecimal. */
static void write_digests(const struct replay *replay, uint64_t frame_number)
{
    uint8_t taken[4096];

    for (size_t size;
         (size = p4_pipeline_take_digests(replay->nic->pipeline, taken, sizeof taken));) {
        (void)fprintf(replay->digests, "%" PRIu64 " ", frame_number);
        for (size_t i = 0; i < size; i++)
            (void)fprintf(replay->digests, "%02x", taken[i]);
        (void)fputc('\n', replay->digests);
    }
}

/* The host's last messages only count the frames that it gave up, so nothing leaves the NIC. */
static void finish(struct replayer *replayer, uint32_t worker)
{
    struct nic_core *core = &replayer->replay->nic->cores[worker];
    uint64_t start = rte_rdtsc();
    uint32_t length;

    host_finish(replayer->replay->hosts[worker]);
    replayer->host_cycles += rte_rdtsc() - start;
    for (const uint8_t *bytes; (bytes = message_queue_pop(&replayer->to_nic, &length));)
        nic_run(core, WEIR_HOST_PORT, bytes, length, replayer->frame.nanoseconds);
    p4_worker_leave(core->p4);
}

static void report_progress(const struct replayer *replayer)
{
    int descriptor = replayer->replay->options->progress_fd;

    if (descriptor >= 0 && replayer->number == 0)
        dprintf(descriptor, "%" PRIu64 " %" PRIu64 "\n", capture_position(replayer->capture),
                capture_size(replayer->capture));
}

static void look_ahead(struct replayer *replayer)
{
    struct nic *nic = replayer->replay->nic;
    uint32_t workers = nic->core_count;
    /* Among other workers' frames, as many of one's own take longer to come. The last step's
     * fetches need a few frames' time to arrive. */
    uint32_t lead = (FORESIGHT_STEPS * FRAMES_BETWEEN_STEPS + 4) * workers;
    const uint8_t *frame;
    uint32_t length;

    /* A short lead is made up slowly, or each record would be read before its prefetch is done. */
    for (int i = 0; i < 2 && (frame = capture_preview(replayer->capture, lead, &length)); i++) {
        uint32_t worker = workers > 1 ? spread_owner(frame, length, workers) : 0;
        struct nic_core *core = &nic->cores[worker];

        if (serves(replayer, worker))
            foresight_show(&core->foresight, &core->engine, frame, length);
    }
    if (++replayer->frames_since_step < FRAMES_BETWEEN_STEPS * workers)
        return;
    replayer->frames_since_step = 0;
    for (uint32_t i = 0; i < workers; i++)
        if (serves(replayer, i))
            foresight_step(&nic->cores[i].foresight, &nic->cores[i].engine);
}

static void run_frames(struct replayer *replayer)
{
    const struct replay *replay = replayer->replay;
    const struct capture_frame *frame = &replayer->frame;
    uint32_t workers = replay->nic->core_count;
    uint64_t number = 0;

    while (!replay->stops && capture_next(replayer->capture, &replayer->frame)) {
        uint32_t worker = workers > 1 ? spread_owner(frame->data, frame->length, workers) : 0;

        atomic_store_explicit(&replayer->frame_number, ++number, memory_order_release);
        if (foresight_pays(&replay->nic->cores[replayer->number].foresight))
            look_ahead(replayer);
        if (serves(replayer, worker))
            run_frame(replayer, worker);
        if (replay->digests)
            write_digests(replay, number);
        if (number % FRAMES_BETWEEN_REPORTS == 0)
            report_progress(replayer);
    }
    /* What finishes at the end comes after every frame, worker by worker. */
    replayer->frame_number = number + 1 + replayer->number;
}

void replayer_run(struct replayer *replayer)
{
    struct nic *nic = replayer->replay->nic;

    report_progress(replayer);
    for (uint32_t i = 0; i < nic->core_count; i++)
        if (serves(replayer, i))
            p4_worker_enter(nic->cores[i].p4);

    uint64_t start = clock_read(CLOCK_THREAD_CPUTIME_ID);
    uint64_t start_cycles = rte_rdtsc();
    run_frames(replayer);
    for (uint32_t i = 0; i < nic->core_count; i++)
        if (serves(replayer, i))
            finish(replayer, i);
    replayer->frame_number = UINT64_MAX;

    /* Reading the CPU clock takes a system call, so cycles share it out between the two. */
    double seconds = (double)(clock_read(CLOCK_THREAD_CPUTIME_ID) - start) / (double)SECOND;
    uint64_t cycles = rte_rdtsc() - start_cycles - replayer->waiting_cycles;
    replayer->host_seconds =
        seconds * (double)(replayer->host_cycles - replayer->waiting_cycles) / (double)(cycles + 1);
    replayer->nic_seconds = seconds - replayer->host_seconds;
    report_progress(replayer);
}
