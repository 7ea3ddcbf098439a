#include "microc/steering.h"

#include "microc/filter.h"
#include "microc/flow_table.h"
#include "microc/lookout.h"
#include "microc/pass.h"
#include "microc/store.h"
#include "microc/stream.h"

#define FOLLOWING (WEIR_SIDE_FOLLOWED | WEIR_SIDE_SKIPPING)

void weir_meet_bank(weir_job_ptr job)
{
    weir_side_ptr own = job->own;
    uint32_t services = weir_group(job)->services;
    uint32_t added = services & ~own->services;

    if (job->flow->service > WEIR_SERVICE_FAILED)
        added &= 1u << job->flow->service;
    if (added && (own->flags & (WEIR_SIDE_BEGUN | WEIR_SIDE_FOLLOWED)) == WEIR_SIDE_BEGUN)
        own->flags |= WEIR_SIDE_OVERLOOKED;
    own->services = services;
    own->edition = job->bank->edition;
}

/* `start` is where the message begins, if it is in a stream. */
static int may_open_a_protocol(weir_job_ptr job, uint32_t start)
{
    const WEIR_LOCAL struct weir_host *message = job->message;
    const WEIR_MEM struct nic_image *tables = &job->bank->tables;
    const WEIR_MEM struct nic_group *group = weir_group(job);
    const WEIR_MEM struct nic_opening *opening = tables->opening + group->openings.first;
    uint32_t byte = message->facts & WEIR_FACT_HAS_STREAM
                        ? *weir_store_bytes(job, start)
                        : *weir_frame_bytes(job->frame, message->payload_offset);
    uint32_t left;

    /* Some servers pass over odd bytes before a request, and inline their answer tells too late. */
    if (job->request->enforce && group->services >> WEIR_SERVICE_HTTP & 1 &&
        message->protocol == WEIR_PROTOCOL_TCP && message->facts & WEIR_FACT_TO_SERVER)
        return 1;
    for (left = group->openings.count; left; left--, opening++)
        if ((opening->port == NIC_ANY_PORT || opening->port == job->request->source_port ||
             opening->port == job->request->destination_port) &&
            tables->half[opening->first_bytes.first + byte])
            return 1;
    return 0;
}

/* A parser can only join where a message begins, so this waits for a window with such a place. */
static void look_again(weir_job_ptr job)
{
    weir_side_ptr own = job->own;
    uint32_t start = 0;

    if (job->message->facts & WEIR_FACT_HAS_STREAM) {
        uint32_t stored = own->edge - WEIR_HISTORY_FROM(job);

        start = own->anchors[own->edge - own->anchors[0] > stored];
        if (own->edge - start - 1 >= stored)
            return;
    }
    own->flags &= ~WEIR_SIDE_OVERLOOKED;
    if (job->flow->service > WEIR_SERVICE_FAILED || may_open_a_protocol(job, start))
        own->flags |= WEIR_SIDE_HANDED_OVER | WEIR_SIDE_FOLLOWED;
}

static int is_wanted(weir_job_ptr job, int at_host)
{
    WEIR_LOCAL struct weir_host *message = job->message;
    weir_side_ptr own = job->own;
    int has_bytes = message->protocol == WEIR_PROTOCOL_UDP
                        ? message->payload_length != 0
                        : message->new_from != message->window_to;
    int is_spared = has_bytes && WEIR_HAS_SCAN(own) && weir_lookout_spares(job);

    if (has_bytes && !(own->flags & WEIR_SIDE_BEGUN)) {
        own->flags |= WEIR_SIDE_BEGUN;
        if (job->flow->service <= WEIR_SERVICE_FAILED &&
            may_open_a_protocol(job, message->new_from))
            own->flags |= WEIR_SIDE_HANDED_OVER | WEIR_SIDE_FOLLOWED;
    } else if (has_bytes && own->flags & WEIR_SIDE_OVERLOOKED) {
        look_again(job);
    }
    if (!((own->flags | job->peer->flags) & WEIR_SIDE_HANDED_OVER))
        return 0;

    /* A reset ends the messages of both sides. */
    if (job->request->tcp_flags & WEIR_TCP_RST && message->facts & WEIR_FACT_HAS_STREAM &&
        job->flow->flags & WEIR_FLOW_RESET && (own->flags | job->peer->flags) & WEIR_SIDE_FOLLOWED)
        return 1;
    if ((own->flags & (WEIR_SIDE_FIN | WEIR_SIDE_ENDED)) == WEIR_SIDE_FIN &&
        own->fin_at == own->edge) {
        own->flags |= WEIR_SIDE_ENDED;
        message->facts |= WEIR_FACT_STREAM_END;
        return at_host || own->flags & WEIR_SIDE_FOLLOWED;
    }
    if (own->flags & WEIR_SIDE_SKIPPING && WEIR_BEFORE(own->wanted_from, own->edge))
        own->flags &= ~WEIR_SIDE_SKIPPING;
    return has_bytes && (at_host || ((own->flags & FOLLOWING) == WEIR_SIDE_FOLLOWED && !is_spared));
}

void weir_steer(weir_job_ptr job)
{
    WEIR_LOCAL struct weir_host *message = job->message;
    int at_host = WEIR_FLOW_AT_HOST(job->flow);

    if (!job->request->signatures)
        return;
    if (is_wanted(job, at_host)) {
        /* The filter's "no" spares the host a scan, unless the parser may yet change that. */
        if (job->stage != WEIR_STAGE_SUSPECT && !at_host &&
            job->flow->service > WEIR_SERVICE_FAILED)
            message->views = 0;
        message->views |= WEIR_VIEW_PROTOCOL;
        job->stage = WEIR_STAGE_SUSPECT;
        WEIR_COUNT(job, FOLLOWED);
    }

    /* The verdict on its way may open a gate or stop the flow, so data waits its turn. */
    if (at_host && (message->payload_length || message->views & WEIR_VIEW_STREAM))
        job->stage = WEIR_STAGE_SUSPECT;
    if (job->own->flags & WEIR_SIDE_OWES && message->facts & WEIR_FACT_HAS_STREAM &&
        (message->payload_length || job->request->tcp_flags & WEIR_TCP_FIN))
        job->stage = WEIR_STAGE_SUSPECT;
}

static void steer_side(weir_side_ptr side, uint32_t follow, uint32_t skip, uint32_t wanted_from)
{
    side->flags &= ~FOLLOWING;
    side->flags |= (follow ? WEIR_SIDE_FOLLOWED : 0) | (skip ? WEIR_SIDE_SKIPPING : 0);
    side->wanted_from = wanted_from;
}

void weir_obey(weir_job_ptr job)
{
    const WEIR_LOCAL struct weir_host *message = job->message;
    weir_flow_ptr flow = job->flow;
    uint32_t steer = message->steer;

    if (steer & WEIR_STEER_BYPASS)
        flow->flags |= WEIR_FLOW_BYPASS;
    if (message->views & WEIR_VIEW_PROTOCOL) {
        if (message->service != flow->service && message->service > WEIR_SERVICE_FAILED &&
            job->peer->edge != job->peer->floor)
            job->peer->flags |= WEIR_SIDE_REVISIT;
        flow->service = message->service % 32;
        steer_side(&flow->sides[flow->client], steer & WEIR_STEER_FOLLOW_CLIENT,
                   steer & WEIR_STEER_SKIP_CLIENT, message->client_wanted_from);
        steer_side(&flow->sides[!flow->client], steer & WEIR_STEER_FOLLOW_SERVER,
                   steer & WEIR_STEER_SKIP_SERVER, message->server_wanted_from);
        /* The rules that had no use for the protocol are gone. */
        if (message->generation != job->request->generation) {
            job->own->flags |= WEIR_SIDE_OVERLOOKED;
            job->peer->flags |= WEIR_SIDE_OVERLOOKED;
        }
        if (steer & WEIR_STEER_ENCRYPTED)
            flow->flags |= WEIR_FLOW_ENCRYPTED;
    }
    if (WEIR_SCANS_FOR_PARSERS && (message->scan || job->own->scan || job->peer->scan))
        weir_lookout_obey(job);
    if (flow->flags & (WEIR_FLOW_BYPASS | WEIR_FLOW_ENCRYPTED) && !WEIR_FLOW_AT_HOST(flow)) {
        weir_stream_forget(job, job->own);
        weir_stream_forget(job, job->peer);
    }
}
