#include "microc/candidate.h"

#include "microc/store.h"

#define TABLES(job) (&(job)->bank->tables)
#define IN_RANGE(value, range) ((uint32_t)((value) - (range).low) <= (range).extent)

typedef const WEIR_MEM struct nic_filter *filter_ptr;

uint32_t weir_byte_at(weir_job_ptr job, uint32_t at)
{
    uint32_t into_payload = at - job->message->payload_at;

    if (job->views & WEIR_VIEW_PACKET && into_payload < job->message->payload_length)
        return *weir_frame_bytes(job->frame, job->message->payload_offset + into_payload);
    if (job->views & WEIR_VIEW_STREAM) {
        uint32_t oldest = WEIR_LATER(job->own->floor, job->own->kept_from);

        if (at - oldest < job->to - oldest)
            return *weir_store_bytes(job, at);
    }
    return WEIR_NO_BYTE;
}

uint32_t weir_header_value(weir_job_ptr job, uint32_t source, uint32_t offset)
{
    const WEIR_LOCAL struct weir_host *message = job->message;

    switch (source) {
    case NIC_SOURCE_PROTOCOL:
        return message->protocol;
    case NIC_SOURCE_TCP_FLAGS:
        return job->request->tcp_flags;
    case NIC_SOURCE_PAYLOAD_SIZE:
        return message->payload_length;
    case NIC_SOURCE_CLIENT_SIZE:
        return message->client_size;
    case NIC_SOURCE_SERVER_SIZE:
        return message->server_size;
    default:
        offset += source == NIC_SOURCE_NETWORK_HEADER ? message->l3_offset : message->l4_offset;
        return offset < message->payload_offset ? *weir_frame_bytes(job->frame, offset) : 0;
    }
}

static int header_holds(weir_job_ptr job, const WEIR_MEM struct nic_header *header)
{
    return !(header->needs & ~job->facts) && header->views & job->views &&
           header->source_groups & job->source_groups &&
           header->destination_groups & job->destination_groups &&
           IN_RANGE(job->destination_port, header->destination_ports) &&
           IN_RANGE(job->source_port, header->source_ports);
}

static int port_listed(weir_job_ptr job, const WEIR_MEM struct weir_span *ranges, uint32_t port)
{
    uint32_t i;

    if (!WEIR_WITH_PLACEMENT)
        return 1;
    for (i = 0; i < ranges->count; i++)
        if (IN_RANGE(port, TABLES(job)->port_range[ranges->first + i]))
            return 1;
    return !ranges->count;
}

/* In a stream, a byte out of sight may be as the rule wants, unless it has left every window. */
static int check_holds(weir_job_ptr job, const WEIR_MEM struct nic_check *check, uint32_t at)
{
    uint32_t number = 0;
    uint32_t i;

    for (i = 0; i < check->width; i++) {
        if (check->source > NIC_SOURCE_TRIGGER) {
            number = number << 8 | weir_header_value(job, check->source, at + i);
        } else {
            uint32_t byte = weir_byte_at(job, at + i);

            if (byte == WEIR_NO_BYTE)
                return job->views & WEIR_VIEW_STREAM && !WEIR_BEFORE(at + i, job->own->floor);
            number = number << 8 | byte;
        }
    }
    return IN_RANGE(number & check->mask, *check);
}

static int fits(weir_job_ptr job, filter_ptr filter, uint32_t start, uint32_t end)
{
    const WEIR_MEM struct nic_check *check = TABLES(job)->check + filter->checks.first;
    uint32_t left;

    if (!WEIR_WITH_PLACEMENT)
        return 1;
    if (end - start < filter->earliest || end - start > filter->latest)
        return 0;
    for (left = filter->checks.count; left; left--, check++) {
        uint32_t origin = check->source == NIC_SOURCE_START     ? start
                          : check->source == NIC_SOURCE_TRIGGER ? end
                                                                : 0;

        if (!check_holds(job, check, origin + (uint32_t)check->offset))
            return 0;
    }
    return 1;
}

static int fits_stream(weir_job_ptr job, filter_ptr filter, uint32_t end)
{
    uint32_t anchors = filter->header.views & WEIR_VIEW_SEGMENT ? WEIR_ANCHORS : 1;
    uint32_t i;

    for (i = 0; i < anchors; i++)
        if (fits(job, filter, job->own->anchors[i], end))
            return 1;
    return 0;
}

static void arm(weir_job_ptr job, uint32_t filter, uint32_t until)
{
    weir_watch_ptr watch = job->watch;
    uint32_t slot = 0;

    WEIR_REACH_STAGE(job, PLACEMENT);
    while (WEIR_WITH_ARMING && slot < watch->armed_count && watch->armed[slot].filter != filter)
        slot++;
    if (!WEIR_WITH_ARMING || slot == WEIR_ARMED_SLOTS) {
        watch->spill_until = WEIR_LATER(watch->spill_until, until);
    } else if (slot == watch->armed_count) {
        watch->armed[slot].filter = filter;
        watch->armed[slot].until = until;
        watch->armed_count++;
    } else {
        watch->armed[slot].until = WEIR_LATER(watch->armed[slot].until, until);
    }
}

void weir_consider(weir_job_ptr job, const WEIR_MEM struct nic_output *output, uint32_t end)
{
    uint32_t i;

    if (!header_holds(job, &output->header))
        return;
    for (i = 0; i < output->candidates.count; i++) {
        uint32_t number = TABLES(job)->candidate[output->candidates.first + i].filter;
        filter_ptr filter = TABLES(job)->filter + number;
        uint32_t views = filter->header.views & job->views;

        if (!header_holds(job, &filter->header) ||
            !port_listed(job, &filter->destination_ports, job->destination_port) ||
            !port_listed(job, &filter->source_ports, job->source_port))
            continue;
        WEIR_REACH_STAGE(job, HEADER);

        if (views & WEIR_VIEW_STREAM && fits_stream(job, filter, end)) {
            /* A finished match may still be waiting for its flow to be established. */
            int waits = job->message->facts & WEIR_FACT_NOT_ESTABLISHED;

            arm(job, number, end + (waits ? WEIR_WINDOW_BYTES : filter->reach));
        } else if (views & ~WEIR_VIEW_STREAM && fits(job, filter, job->message->payload_at, end)) {
            arm(job, number, job->from + 1);
        }
    }
}
