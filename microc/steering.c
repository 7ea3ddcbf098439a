#include "microc/steering.h"

#include "microc/filter.h"
#include "microc/flow_table.h"
#include "microc/lookout.h"
#include "microc/pass.h"
#include "microc/store.h"
#include "microc/stream.h"

#define FOLLOWING (WEIR_SIDE_FOLLOWED | WEIR_SIDE_SKIPPING)
#define HANDING_OVER (WEIR_SIDE_HANDED_OVER | WEIR_SIDE_FOLLOWED)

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

/* Returns the flags that a side earns by how it begins. `start` is where, if it is in a stream. */
static uint32_t judge_opening(weir_job_ptr job, uint32_t start)
{
    const WEIR_LOCAL struct weir_host *message = job->message;
    const WEIR_MEM struct nic_image *tables = &job->bank->tables;
    const WEIR_MEM struct nic_group *group = weir_group(job);
    const WEIR_MEM struct nic_opening *opening = tables->opening + group->openings.first;
    const WEIR_MEM uint8_t *byte = message->facts & WEIR_FACT_HAS_STREAM
                                       ? weir_store_bytes(job, start)
                                       : weir_frame_bytes(job->frame, message->payload_offset);
    const WEIR_MEM uint16_t *rows;
    uint32_t state;
    uint32_t left;

    /* Some servers pass over odd bytes before a request, and inline their answer tells too late. */
    if (job->request->enforce && group->services >> WEIR_SERVICE_HTTP & 1 &&
        message->protocol == WEIR_PROTOCOL_TCP && message->facts & WEIR_FACT_TO_SERVER)
        return HANDING_OVER;
    for (left = group->openings.count; left; left--, opening++) {
        rows = tables->half + opening->first_bytes.first;
        state = rows[*byte];
        if (state && (opening->port == NIC_ANY_PORT || opening->port == job->request->source_port ||
                      opening->port == job->request->destination_port))
            break;
    }
    if (!left)
        return 0;
    if (job->request->enforce || (job->own->flags | job->peer->flags) & WEIR_SIDE_HANDED_OVER)
        return HANDING_OVER;

    /* Only TCP's openings have further rows. */
    left = WEIR_MIN(job->own->edge - start, WEIR_STORE_RUN(job, start));
    while (state > NIC_HAND_OVER && --left)
        state = rows[(state - NIC_HAND_OVER) << 8 | *++byte];
    return state ? HANDING_OVER : HANDING_OVER | WEIR_SIDE_DEFERRED;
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
    if (job->flow->service > WEIR_SERVICE_FAILED || judge_opening(job, start))
        own->flags |= HANDING_OVER;
}

static int is_wanted(weir_job_ptr job, int takes_all)
{
    WEIR_LOCAL struct weir_host *message = job->message;
    weir_side_ptr own = job->own;
    int has_bytes = message->protocol == WEIR_PROTOCOL_UDP
                        ? message->payload_length != 0
                        : message->new_from != message->window_to;
    int is_spared = has_bytes && WEIR_HAS_SCAN(own) && weir_lookout_spares(job);

    if (has_bytes && !(own->flags & WEIR_SIDE_BEGUN)) {
        own->flags |= WEIR_SIDE_BEGUN;
        if (job->flow->service <= WEIR_SERVICE_FAILED)
            own->flags |= judge_opening(job, message->new_from);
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
        return takes_all || own->flags & WEIR_SIDE_FOLLOWED;
    }
    if (WEIR_HAS_SCAN(own) && weir_lookout_is_at_risk(job))
        return 1;
    if (own->flags & WEIR_SIDE_SKIPPING && WEIR_BEFORE(own->wanted_from, own->edge))
        own->flags &= ~WEIR_SIDE_SKIPPING;
    /* The host would only keep these bytes until the peer speaks. After a loss it detects anew. */
    if ((own->flags & (WEIR_SIDE_DEFERRED | WEIR_SIDE_GAPPED)) == WEIR_SIDE_DEFERRED &&
        own->kept_from == own->anchors[0] && own->edge - own->anchors[0] <= WEIR_LONGEST_WAIT)
        is_spared = 1;
    return has_bytes &&
           (takes_all || ((own->flags & FOLLOWING) == WEIR_SIDE_FOLLOWED && !is_spared));
}

/* The filter's "no" spares the host a scan, unless a rule lacks only a protocol that is yet to be
 * detected, or a gate that a verdict on its way may open. */
static int is_ruled_out(weir_job_ptr job, int at_host)
{
    return job->stage != WEIR_STAGE_SUSPECT &&
           (!job->message->cause || (job->flow->service != WEIR_SERVICE_UNKNOWN && !at_host));
}

void weir_steer(weir_job_ptr job)
{
    WEIR_LOCAL struct weir_host *message = job->message;
    int at_host = weir_flow_is_at_host(job->flow);

    if (!job->request->signatures)
        return;
    if (is_wanted(job, at_host || job->peer->flags & WEIR_SIDE_DEFERRED)) {
        WEIR_COUNT(job, FOLLOWED);
        if (is_ruled_out(job, at_host))
            message->views = 0;
        message->views |= WEIR_VIEW_PROTOCOL;
        job->stage = WEIR_STAGE_SUSPECT;
        return;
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
    side->flags &= ~(FOLLOWING | WEIR_SIDE_DEFERRED);
    side->flags |= (follow ? WEIR_SIDE_FOLLOWED : 0) | (skip ? WEIR_SIDE_SKIPPING : 0);
    side->wanted_from = wanted_from;
}

static void change_service(weir_job_ptr job)
{
    weir_side_ptr peer = job->peer;

    /* The filter has passed over the rules of other protocols, and must look again. */
    if (job->flow->service != WEIR_SERVICE_UNKNOWN)
        job->own->watch.edition = peer->watch.edition = 0;
    if (job->message->service > WEIR_SERVICE_FAILED && peer->edge != peer->floor)
        peer->flags |= WEIR_SIDE_REVISIT;
    job->flow->service = job->message->service % 32;
}

void weir_obey(weir_job_ptr job)
{
    const WEIR_LOCAL struct weir_host *message = job->message;
    weir_flow_ptr flow = job->flow;
    uint32_t steer = message->steer;

    if (steer & WEIR_STEER_BYPASS)
        flow->flags |= WEIR_FLOW_BYPASS;
    if (message->views & WEIR_VIEW_PROTOCOL) {
        if (message->service != flow->service)
            change_service(job);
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
    if (flow->flags & (WEIR_FLOW_BYPASS | WEIR_FLOW_ENCRYPTED) && !weir_flow_is_at_host(flow)) {
        weir_stream_forget(job, job->own);
        weir_stream_forget(job, job->peer);
    }
}
