#include "targets/dpdk/live/nic_worker.h"

#include <rte_common.h>

#include "p4src/dpi_codec.h"
#include "targets/dpdk/clock.h"
#include "targets/dpdk/ports/spread.h"

#define MESSAGES_IN_A_ROUND 256

static uint8_t kind_of(const uint8_t *message, uint32_t length)
{
    struct weir_host header;

    if (length < WEIR_HOST_BYTES)
        return WEIR_KIND_WIRE;
    weir_host_read(&header, message);
    return header.kind;
}

/* Of a frame from the wire, or the one behind a host header. */
static uint32_t payer_of(const struct nic_worker *worker, const struct wire_frame *in)
{
    uint32_t skipped = in->port == WEIR_HOST_PORT ? RTE_MIN(in->length, WEIR_HOST_BYTES) : 0;

    return ledger_payer(&worker->lane->ledger, in->bytes + skipped, in->length - skipped);
}

static struct weir_host header_of(const struct departure *frame)
{
    uint8_t bytes[WEIR_HOST_BYTES] = {0};
    struct departure start = *frame;
    struct weir_host header;

    start.head_length = RTE_MIN(frame->head_length, WEIR_HOST_BYTES);
    start.tail_length = RTE_MIN(frame->tail_length, WEIR_HOST_BYTES - start.head_length);
    departure_copy(&start, bytes);
    weir_host_read(&header, bytes);
    return header;
}

/* A tap gains nothing by it, and the slow path's messages have no flow that would order them. */
static bool may_overtake(const struct nic_worker *worker, const struct weir_host *header,
                         uint32_t payer)
{
    return worker->transmits && header->flow && !header->parcel &&
           header->kind != WEIR_KIND_JUDGED &&
           ration_lets_overtake(&worker->ration, ledger_share(&worker->lane->ledger, payer));
}

static void send_to_host(struct nic_worker *worker, const struct departure *frame,
                         const struct wire_frame *in)
{
    struct host_rings *rings = &worker->lane->to_host;
    struct weir_host header = header_of(frame);
    uint32_t *payer = &worker->payers[header.flow % REMEMBERED_PAYERS];

    if (header.kind != WEIR_KIND_FETCH)
        *payer = payer_of(worker, in);
    struct ring *ring =
        express_choose(&worker->sender, rings, header.flow, may_overtake(worker, &header, *payer));
    struct ring_message *message = ring_reserve(ring, frame->head_length + frame->tail_length);
    if (!message) {
        worker->counts.ring_full++;
        return;
    }
    message->payer = *payer;
    message->nanoseconds = in->nanoseconds;
    departure_copy(frame, message->bytes);
    worker->suspects_out += header.kind == WEIR_KIND_SUSPECT;
    worker->counts.express += ring == &rings->express;
    worker->core->counts.host_packets++;
    worker->core->counts.host_bytes += message->length;
    worker->has_sent_to_host = true;
    express_publish(&worker->sender, rings, ring, header.flow, message);
}

static bool is_unchanged(const struct departure *out, const struct wire_frame *in)
{
    return out->tail == in->bytes + out->head_length &&
           out->head_length + out->tail_length == in->length &&
           (!out->head_length || !memcmp(out->head, in->bytes, out->head_length));
}

/* A frame that the host offers is refused like one from the wire. Its other messages never are. */
static bool is_over_ration(struct nic_worker *worker, const struct wire_frame *in)
{
    if (in->port == WEIR_HOST_PORT && kind_of(in->bytes, in->length) != WEIR_KIND_OFFER)
        return false;
    uint32_t payer = payer_of(worker, in);
    return payer != LEDGER_NOBODY &&
           ration_refuses(&worker->ration, ledger_share(&worker->lane->ledger, payer));
}

static void tell_host_state(struct nic_worker *worker, const struct wire_frame *in)
{
    uint8_t state = worker->watch.state;

    if (state == WEIR_HOST_UP && worker->ration.is_backlog_standing && is_over_ration(worker, in))
        state = WEIR_HOST_OVERLOADED;
    if (state != worker->host_state)
        nic_set_host_state(worker->core, worker->host_state = state);
}

static void run_frame(struct nic_worker *worker, const struct wire_frame *in)
{
    tell_host_state(worker, in);
    const struct p4_output *out =
        nic_run(worker->core, in->port, in->bytes, in->length, in->nanoseconds);

    for (; out; out = out->next) {
        struct departure frame = {out->head, out->head_length, out->tail, out->tail_length, NULL};

        if (out->port == WEIR_HOST_PORT) {
            send_to_host(worker, &frame, in);
        } else if (worker->transmits && out->port < worker->intake.port_count) {
            struct port_queue *queue = worker->intake.batches[out->port].queue;

            if (in->train && is_unchanged(&frame, in))
                frame = (struct departure){NULL, 0, in->bytes, in->length, in->train};
            queue->methods->send(queue, &frame);
        } else if (worker->transmits) {
            worker->counts.no_such_port++;
        }
    }
}

static void hand_over(struct nic_worker *worker, uint32_t owner, const struct wire_frame *frame)
{
    struct nic_worker *other = &worker->crew[owner];

    pthread_mutex_lock(&other->inbox_turn);
    struct ring_message *message = ring_reserve(other->inbox, frame->length);
    if (message) {
        message->port = frame->port;
        message->nanoseconds = frame->nanoseconds;
        memcpy(message->bytes, frame->bytes, frame->length);
        ring_publish(other->inbox, message);
    }
    pthread_mutex_unlock(&other->inbox_turn);
    worker->counts.handed_over += message != NULL;
    worker->counts.ring_full += message == NULL;
    worker->workers_to_wake |= UINT64_C(1) << owner;
}

static void take_from_wire(void *receiver, const struct wire_frame *frame)
{
    struct nic_worker *worker = receiver;
    uint32_t size = worker->crew_size;
    uint32_t owner = size > 1 ? spread_owner(frame->bytes, frame->length, size) : 0;

    worker->core->counts.packets++;
    worker->core->counts.bytes += frame->length;
    if (&worker->crew[owner] == worker)
        run_frame(worker, frame);
    else
        hand_over(worker, owner, frame);
}

static void preview(void *receiver, const struct arrival *arrivals, uint32_t count)
{
    struct nic_core *core = ((struct nic_worker *)receiver)->core;

    if (count < 2 || !foresight_pays(&core->foresight))
        return;
    for (uint32_t i = 0; i < count; i++)
        foresight_show(&core->foresight, &core->engine, arrivals[i].bytes, arrivals[i].length);
    for (uint32_t i = 0; i < FORESIGHT_STEPS; i++)
        foresight_step(&core->foresight, &core->engine);
}

static void run_message(struct nic_worker *worker, struct ring_message *message, uint32_t port)
{
    run_frame(worker, &(struct wire_frame){message->bytes, message->length, port,
                                           message->nanoseconds, NULL});
}

static bool read_inbox(struct nic_worker *worker)
{
    struct ring_message *message;
    int count = 0;

    for (; worker->inbox && count < MESSAGES_IN_A_ROUND && (message = ring_peek(worker->inbox));
         count++) {
        run_message(worker, message, message->port);
        ring_release(worker->inbox, message);
    }
    return count;
}

static bool read_host(struct nic_worker *worker)
{
    struct ring *ring = &worker->lane->to_nic;
    struct ring_message *message;
    int count = 0;

    for (; count < MESSAGES_IN_A_ROUND && (message = ring_peek(ring)); count++) {
        worker->suspects_out -=
            worker->suspects_out && kind_of(message->bytes, message->length) == WEIR_KIND_VERDICT;
        run_message(worker, message, WEIR_HOST_PORT);
        ring_release(ring, message);
    }
    return count;
}

static void flush(struct nic_worker *worker)
{
    if (worker->has_sent_to_host)
        bell_ring(worker->host_bell);
    worker->has_sent_to_host = false;
    for (; worker->workers_to_wake; worker->workers_to_wake &= worker->workers_to_wake - 1)
        bell_ring(worker->crew[__builtin_ctzll(worker->workers_to_wake)].thread.bell);
    for (uint32_t i = 0; i < worker->intake.port_count; i++)
        worker->intake.batches[i].queue->methods->flush(worker->intake.batches[i].queue);
}

static void watch_host(struct nic_worker *worker, uint64_t now)
{
    uint8_t before = worker->watch.state;
    uint64_t level = host_rings_level(&worker->lane->to_host);
    uint8_t state = host_watch_update(&worker->watch, worker->lane->heartbeat, level, now);
    struct backlog backlog = {level, ledger_time_for(&worker->lane->ledger, level)};

    worker->counts.host_rationings +=
        ration_update(&worker->ration, backlog, worker->core->fails_closed, now);
    if (state == before)
        return;
    worker->counts.host_downs += state == WEIR_HOST_DOWN;
    worker->counts.host_overloads += state == WEIR_HOST_OVERLOADED;
}

static bool is_crowded(const struct ring *inbox)
{
    return inbox && ring_level(inbox) > RING_BYTES / 2;
}

/* Frames are safer in a port's buffer than before a host or a worker that is behind. */
static bool should_leave_ports(const struct nic_worker *worker)
{
    bool is_any_behind = host_watch_advises_waiting(&worker->watch);

    for (uint32_t i = 0; worker->inbox && i < worker->crew_size; i++)
        is_any_behind |= is_crowded(worker->crew[i].inbox);
    return is_any_behind && !intake_is_pressing(&worker->intake);
}

static bool work(struct thread *thread, uint64_t now)
{
    struct nic_worker *worker = (struct nic_worker *)thread;

    watch_host(worker, now);
    p4_worker_enter(worker->core->p4);
    bool has_worked = read_host(worker);
    has_worked |= read_inbox(worker);
    thread->ignores_descriptors = should_leave_ports(worker);
    if (!thread->ignores_descriptors)
        has_worked |= intake_run(&worker->intake);
    p4_worker_leave(worker->core->p4);
    if (has_worked)
        flush(worker);
    worker->is_idle = !has_worked && !thread->ignores_descriptors;
    return has_worked;
}

void nic_worker_prepare(struct nic_worker *worker)
{
    worker->thread.work = work;
    worker->core->thread = &worker->thread;
    worker->intake.deliver = take_from_wire;
    worker->intake.preview = preview;
    worker->intake.receiver = worker;
    worker->intake.keeps_time_order = !worker->transmits;
    for (uint32_t i = 0; i < worker->intake.port_count; i++)
        thread_watch(&worker->thread, worker->intake.batches[i].queue->descriptor);
    pthread_mutex_init(&worker->inbox_turn, NULL);
    ledger_prepare(&worker->lane->ledger);
    worker->ration.share = 1;
    worker->watch.state = worker->host_state = WEIR_HOST_DOWN;
    nic_set_host_state(worker->core, WEIR_HOST_DOWN);
}

static void answer_for_host(struct nic_worker *worker, struct ring_message *suspect)
{
    struct weir_host header;

    weir_host_read(&header, suspect->bytes);
    header.kind = WEIR_KIND_VERDICT;
    header.failed = true;
    header.match_id = header.classes = header.flow_match_id = header.flow_classes = 0;
    header.gates = UINT32_MAX;
    weir_host_write(&header, suspect->bytes);
    run_message(worker, suspect, WEIR_HOST_PORT);
    worker->suspects_out -= worker->suspects_out > 0;
    worker->counts.taken_back++;
}

/* Emptying the rings also keeps a message that kills hosts from the next one. */
void nic_worker_lose_host(void *subject, void *unused)
{
    struct nic_worker *worker = subject;
    const struct express_receiver receiver = {0};
    struct ring *ring;

    (void)unused;
    watch_host(worker, clock_read(CLOCK_MONOTONIC));
    p4_worker_enter(worker->core->p4);
    while (read_host(worker))
        continue;
    for (struct ring_message *message;
         (message = express_next(&receiver, &worker->lane->to_host, &ring));
         ring_release(ring, message)) {
        if (kind_of(message->bytes, message->length) == WEIR_KIND_SUSPECT)
            answer_for_host(worker, message);
        else
            worker->counts.lost_at_host +=
                kind_of(message->bytes, message->length) == WEIR_KIND_JUDGED;
    }
    p4_worker_leave(worker->core->p4);
    flush(worker);
    worker->counts.lost_at_host += worker->suspects_out;
    worker->suspects_out = 0;
}

void nic_worker_check_settled(void *subject, void *is_settled)
{
    struct nic_worker *worker = subject;

    work(&worker->thread, clock_read(CLOCK_MONOTONIC));
    /* The host releases a message only after answering it, hence this order. */
    bool host_is_done = !worker->suspects_out && !host_rings_level(&worker->lane->to_host) &&
                        !ring_level(&worker->lane->to_nic);
    if (!worker->is_idle || !(host_is_done || worker->watch.state == WEIR_HOST_DOWN))
        *(bool *)is_settled = false;
}
