#include "targets/dpdk/ports/intake.h"

/* What one port may deliver in a round, so that large frames do not starve the other direction. */
#define ROUND_BYTES (128u << 10)

static bool is_used_up(const struct batch *batch)
{
    return batch->next == batch->count;
}

static void refill(struct intake *intake, struct batch *batch)
{
    batch->count = batch->queue->methods->receive(batch->queue, batch->arrivals);
    batch->next = 0;
    batch->read_at = ++intake->reads;
    if (intake->preview)
        intake->preview(intake->receiver, batch->arrivals, batch->count);
}

static uint32_t deliver_next(struct intake *intake, struct batch *batch)
{
    const struct arrival *arrival = &batch->arrivals[batch->next++];
    struct port_counts *counts = &batch->queue->counts;
    struct wire_frame frame = {arrival->bytes, arrival->length, batch - intake->batches,
                               arrival->nanoseconds, NULL};

    if (arrival->offload.gso_type == VIRTIO_NET_HDR_GSO_NONE) {
        offload_complete_checksum(frame.bytes, frame.length, &arrival->offload);
        counts->received++;
        intake->deliver(intake->receiver, &frame);
    } else if (train_begin(&intake->train, frame.bytes, frame.length, &arrival->offload)) {
        frame.train = &intake->train;
        while ((frame.bytes = train_next(&intake->train, &frame.length))) {
            counts->received++;
            intake->deliver(intake->receiver, &frame);
        }
    } else {
        counts->unreadable++;
    }
    return arrival->length;
}

static bool run_in_turn(struct intake *intake)
{
    bool has_worked = false;

    for (struct batch *each = intake->batches; each < intake->batches + intake->port_count;
         each++) {
        if (is_used_up(each))
            refill(intake, each);
        has_worked |= !is_used_up(each);
        for (uint32_t bytes = 0; !is_used_up(each) && bytes < ROUND_BYTES;)
            bytes += deliver_next(intake, each);
    }
    return has_worked;
}

/* The batch with the oldest frame, or NULL. A port that is used up may hold an older one, unless it
 * was emptied after that frame was read. */
static struct batch *find_oldest(struct intake *intake)
{
    struct batch *end = intake->batches + intake->port_count, *oldest = NULL;

    for (struct batch *each = intake->batches; each < end; each++)
        if (!is_used_up(each) && (!oldest || each->arrivals[each->next].nanoseconds <
                                                 oldest->arrivals[oldest->next].nanoseconds))
            oldest = each;
    for (struct batch *each = intake->batches; oldest && each < end; each++)
        if (is_used_up(each) && (each->read_at < oldest->read_at || each->count == PORT_BURST))
            return NULL;
    return oldest;
}

static bool run_in_time_order(struct intake *intake)
{
    bool has_work = false;
    struct batch *oldest;

    for (struct batch *each = intake->batches; each < intake->batches + intake->port_count;
         each++) {
        if (is_used_up(each))
            refill(intake, each);
        has_work |= !is_used_up(each);
    }
    for (uint32_t bytes = 0; bytes < ROUND_BYTES && (oldest = find_oldest(intake));)
        bytes += deliver_next(intake, oldest);
    return has_work;
}

bool intake_run(struct intake *intake)
{
    return intake->keeps_time_order ? run_in_time_order(intake) : run_in_turn(intake);
}

bool intake_is_pressing(const struct intake *intake)
{
    for (uint32_t i = 0; i < intake->port_count; i++)
        if (intake->batches[i].queue->methods->is_pressing(intake->batches[i].queue))
            return true;
    return false;
}
