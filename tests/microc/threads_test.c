/* Many threads take the segments of a few flows, and play host for the suspects that they get. */
#include "tests/microc/threads.h"

#include <stdlib.h>
#include <string.h>

#include "tests/microc/rig.h"

#define THREADS 24
#define FLOWS 5
#define LENGTH 3600
#define LONGEST_SEGMENT 300
#define MOST_TASKS 1024

struct task {
    uint32_t flow;
    enum end sender;
    uint32_t at;
    uint32_t length;
};

static struct connection connections[FLOWS];
static uint8_t streams[FLOWS][2][LENGTH];
static uint8_t forwarded[FLOWS][2][LENGTH];
static uint8_t released[FLOWS][2][LENGTH];
static struct task tasks[MOST_TASKS];
static uint32_t task_count;
static uint32_t tasks_taken;

static uint32_t attack_offset(uint32_t flow)
{
    return 500 + 611 * flow;
}

static void add_segments(uint32_t flow, enum end sender, bool has_attack)
{
    uint8_t *stream = streams[flow][sender];
    uint32_t cut = attack_offset(flow) + 5;

    for (uint32_t i = 0; i < LENGTH; i++)
        stream[i] = '0' + random_below(10);
    if (has_attack)
        memcpy(stream + attack_offset(flow), ATTACK, sizeof ATTACK - 1);
    for (uint32_t at = 0, length; at < LENGTH; at += length) {
        length = 1 + random_below(LONGEST_SEGMENT);
        length = WEIR_MIN(length, (at < cut ? cut : LENGTH) - at);
        for (uint32_t copies = 1 + !random_below(4); copies; copies--) {
            CHECK(task_count < MOST_TASKS);
            tasks[task_count++] = (struct task){flow, sender, at, length};
        }
    }
}

static void prepare(bool with_attacks)
{
    task_count = tasks_taken = 0;
    memset(forwarded, 0, sizeof forwarded);
    memset(released, 0, sizeof released);
    for (uint32_t flow = 0; flow < FLOWS; flow++) {
        connections[flow] = connect_from(1000 + flow, 0u - 1000 * flow);
        add_segments(flow, CLIENT, with_attacks && flow % 2);
        add_segments(flow, SERVER, false);
    }
    /* Neighbours stay close, so that threads meet in the same side. */
    for (uint32_t i = 0; i + 40 < task_count; i++) {
        struct task *other = &tasks[i + random_below(40)];
        struct task task = *other;

        *other = tasks[i];
        tasks[i] = task;
    }
}

static void check_window(const struct task *task, const struct packet *suspect)
{
    uint32_t start = connections[task->flow].start[task->sender];
    uint32_t from = suspect->message.window_from - start;
    uint32_t to = suspect->message.window_to - start;
    uint32_t missing;
    uint8_t *window = fetch_window(suspect, &missing);

    CHECK(!missing && !memcmp(window, streams[task->flow][task->sender] + from, to - from));
    for (uint32_t at = suspect->message.new_from - start; at < to; at++)
        released[task->flow][task->sender][at]++;
    free(window);
}

static void take_segments(void)
{
    while (tasks_taken < task_count) {
        const struct task *task = &tasks[tasks_taken++];
        struct packet packet =
            send_bytes(&connections[task->flow], task->sender, task->at,
                       streams[task->flow][task->sender] + task->at, task->length);

        if (is_suspect(packet))
            check_window(task, &packet);
        if (is_forwarded(settle(packet)))
            memset(forwarded[task->flow][task->sender] + task->at, 1, task->length);
    }
}

static bool all_ones(const uint8_t *marks, uint32_t length)
{
    return marks[0] == 1 && !memcmp(marks, marks + 1, length - 1);
}

TEST(threads_release_each_byte_once)
{
    for (enum mode mode = TAP; mode <= INLINE; mode++) {
        start_engine(mode, 1, 256);
        prepare(false);
        engine.config.send_everything = 1;
        run_threads(THREADS, take_segments);
        CHECK(all_ones(&released[0][0][0], sizeof released));
        CHECK(all_ones(&forwarded[0][0][0], sizeof forwarded));
    }
}

TEST(threads_never_let_a_whole_attack_through)
{
    for (int round = 0; round < 3; round++) {
        start_engine(INLINE, 1, 256);
        prepare(true);
        run_threads(THREADS, take_segments);
        for (uint32_t flow = 0; flow < FLOWS; flow++) {
            if (flow % 2)
                CHECK(!all_ones(forwarded[flow][CLIENT], attack_offset(flow) + sizeof ATTACK - 1));
            else
                CHECK(all_ones(&forwarded[flow][0][0], sizeof forwarded[flow]));
        }
        CHECK(!COUNTED(VERDICTS_LOST) && !COUNTED(CONTRADICTIONS));
    }
}

static void open_flows(void)
{
    for (uint16_t port = 0; port < 2 * WEIR_WAYS; port++) {
        struct connection c = {port, {1, 1}};

        CHECK(is_forwarded(run_packet(segment(&c, CLIENT, -1, WEIR_TCP_SYN), "", 0)));
    }
}

TEST(threads_that_race_to_make_a_flow_make_one)
{
    start_engine(INLINE, 2, 16);
    run_threads(THREADS, open_flows);
    CHECK(COUNTED(FLOWS) == (uint64_t)2 * WEIR_WAYS);
}

static void churn(void)
{
    for (int i = 0; i < 40; i++) {
        struct connection c = {random_below(40), {random_below(2) << 20, 1}};

        clock_seconds += random_below(30);
        if (random_below(4))
            settle(send_filler(&c, random_below(2), random_below(30000), 1 + random_below(200)));
        else if (random_below(2))
            settle(acknowledge(&c, random_below(2), 0, random_below(30000), 0));
        else
            connect_from(c.client_port, c.start[CLIENT]);
    }
}

/* Stopping the engine checks its locks and lists. */
TEST(threads_survive_flows_being_reclaimed_and_emptied_under_them)
{
    for (enum mode mode = TAP; mode <= INLINE; mode++) {
        start_engine(mode, 1, 4);
        run_threads(THREADS, churn);
        CHECK(COUNTED(FLOWS_RECLAIMED));
        CHECK(COUNTED(STREAMS_GAVE_WAY));
    }
}
