#include "targets/dpdk/live/host_worker.h"

#include <rte_common.h>
#include <sys/eventfd.h>

#include "p4src/constants.h"
#include "p4src/dpi_codec.h"
#include "targets/dpdk/clock.h"
#include "targets/dpdk/ports/headers.h"

#define MESSAGES_IN_A_ROUND 32
#define TICK (100 * MILLISECOND)
#define LONGEST_WAIT_FOR_ROOM (2 * SECOND)
#define LONGEST_FINISH SECOND
#define LONGEST_PLAIN_LAP (50 * MICROSECOND)

struct stopwatch {
    uint64_t cpu;
    uint64_t lap_at;
};

static void beat(struct lane *lane)
{
    atomic_store_explicit(&lane->heartbeat, lane->heartbeat + 1, memory_order_relaxed);
}

static void tick(struct host_worker *worker, uint64_t now)
{
    if (now - worker->ticked_at >= TICK) {
        worker->ticked_at = now;
        if (worker->order)
            ticket_order_tick(worker->order);
        host_tick(worker->host, clock_read(CLOCK_REALTIME));
    }
}

/* The NIC never waits for us, so it makes room as soon as it runs. */
static struct ring_message *wait_for_room(struct host_worker *worker, uint32_t length)
{
    uint64_t deadline = clock_read(CLOCK_MONOTONIC) + LONGEST_WAIT_FOR_ROOM;
    struct ring_message *message = NULL;

    while (!message && !worker->is_stalled && clock_read(CLOCK_MONOTONIC) < deadline) {
        bell_ring(worker->nic_bell);
        nap(MILLISECOND);
        beat(worker->lane);
        message = ring_reserve(&worker->lane->to_nic, length);
    }
    return message;
}

static void send_on_lane(void *link, const uint8_t *header, const uint8_t *body,
                         uint32_t body_length)
{
    struct host_worker *worker = link;
    uint32_t length = WEIR_HOST_BYTES + body_length;
    struct ring_message *message = ring_reserve(&worker->lane->to_nic, length);

    worker->is_stalled = !message && !(message = wait_for_room(worker, length));
    if (!message) {
        worker->unsent++;
        return;
    }
    message->nanoseconds = clock_read(CLOCK_REALTIME);
    memcpy(message->bytes, header, WEIR_HOST_BYTES);
    if (body)
        memcpy(message->bytes + WEIR_HOST_BYTES, body, body_length);
    else
        memset(message->bytes + WEIR_HOST_BYTES, 0, body_length);
    ring_publish(&worker->lane->to_nic, message);
}

/* The thread's own clock takes a system call, so it is asked only when the thread may have been
 * off its core. */
static uint64_t lap(struct stopwatch *watch)
{
    uint64_t now = clock_read(CLOCK_MONOTONIC), elapsed = now - watch->lap_at;

    watch->lap_at = now;
    if (elapsed > LONGEST_PLAIN_LAP) {
        uint64_t cpu = clock_read(CLOCK_THREAD_CPUTIME_ID);

        elapsed = cpu - RTE_MIN(cpu, watch->cpu);
    }
    watch->cpu += elapsed;
    return elapsed;
}

static void take_messages(struct host_worker *worker)
{
    struct lane *lane = worker->lane;
    struct stopwatch watch = {clock_read(CLOCK_THREAD_CPUTIME_ID), clock_read(CLOCK_MONOTONIC)};
    struct ring_message *message;
    struct ring *ring;
    uint64_t backlog = host_rings_level(&lane->to_host);
    bool was_express = false;

    for (int i = 0; i < MESSAGES_IN_A_ROUND &&
                    (message = express_next(&worker->receiver, &lane->to_host, &ring));
         i++) {
        /* Express verdicts should not wait for the rest of the round. */
        if (was_express && ring == &lane->to_host.regular)
            bell_ring(worker->nic_bell);
        was_express = ring == &lane->to_host.express;
        host_receive(worker->host, message->bytes, message->length,
                     (struct host_stamp){.nanoseconds = message->nanoseconds});
        uint64_t spent = lap(&watch);
        ledger_charge(&lane->ledger, message->payer, message->length, spent);
        ledger_fade(&lane->ledger, backlog);
        express_charge(&worker->receiver, was_express, spent);
        ring_release(ring, message);
        beat(lane);
    }
}

static bool work_on_lane(struct thread *thread, uint64_t now)
{
    struct host_worker *worker = (struct host_worker *)thread;
    struct lane *lane = worker->lane;
    bool has_messages = host_rings_level(&lane->to_host);

    beat(lane);
    if (has_messages)
        take_messages(worker);
    tick(worker, now);
    if (ring_level(&lane->to_nic))
        bell_ring(worker->nic_bell);
    return has_messages;
}

static void send_on_port(void *link, const uint8_t *header, const uint8_t *body,
                         uint32_t body_length)
{
    static uint8_t zeros[PORT_LARGEST_FRAME];
    const struct host_worker *worker = link;
    struct departure frame = {header, WEIR_HOST_BYTES, body ? body : zeros, body_length, NULL};

    worker->queue->methods->send(worker->queue, &frame);
}

static bool work_on_port(struct thread *thread, uint64_t now)
{
    struct host_worker *worker = (struct host_worker *)thread;
    struct port_queue *queue = worker->queue;
    struct arrival arrivals[PORT_BURST];
    uint32_t count = queue->methods->receive(queue, arrivals);

    queue->counts.received += count;
    for (const struct arrival *each = arrivals; each < arrivals + count; each++)
        ticket_order_receive(worker->order, each->bytes, each->length,
                             (struct host_stamp){.nanoseconds = each->nanoseconds});
    tick(worker, now);
    queue->methods->flush(queue);
    return count;
}

struct host_config host_worker_on_lane(struct host_worker *worker, const struct link *link,
                                       uint32_t lane)
{
    worker->lane = &link->lanes[lane];
    worker->nic_bell = link_nic_bell(link, lane);
    worker->thread = (struct thread){.work = work_on_lane, .bell = link_host_bell(link, lane)};
    return (struct host_config){
        .largest_body = PORT_LARGEST_FRAME + VLAN_TAG_BYTES, .send = send_on_lane, .link = worker};
}

struct host_config host_worker_on_port(struct host_worker *worker, struct port *port)
{
    struct bell bell = {eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK), &worker->is_asleep};
    uint32_t longest = port->mtu + ETH_HLEN;

    worker->queue = port->queues[0];
    worker->thread = (struct thread){.work = work_on_port, .bell = bell};
    thread_watch(&worker->thread, worker->queue->descriptor);
    return (struct host_config){
        .largest_body = longest > WEIR_HOST_BYTES ? longest - WEIR_HOST_BYTES : 0,
        .send = send_on_port,
        .link = worker,
        .longest_chain = WEIR_LONGEST_CHAIN_ON_A_CARD,
    };
}

void host_worker_finish(struct host_worker *worker)
{
    uint64_t start = clock_read(CLOCK_MONOTONIC);

    thread_stop(&worker->thread);
    while (worker->thread.work(&worker->thread, start) &&
           clock_read(CLOCK_MONOTONIC) - start < LONGEST_FINISH)
        continue;
    if (worker->order)
        ticket_order_close(worker->order);
    host_finish(worker->host);
    if (worker->queue)
        worker->queue->methods->flush(worker->queue);
}
