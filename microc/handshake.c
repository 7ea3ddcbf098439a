/* Either end may lie, and a packet that passed may never arrive. So only the other end can say
 * where a stream starts, or that a connection has given way to the next. */
#include "microc/handshake.h"

#include "microc/flow_table.h"
#include "microc/store.h"
#include "microc/stream.h"

#define FIRST_UNPRIVILEGED_PORT 1024

#define IS_TCP(job) ((job)->request->protocol == WEIR_PROTOCOL_TCP)
#define SIDE_NUMBER(job) ((uint32_t)((job)->own != (job)->flow->sides))
#define IS_NEW(job) (!(((job)->own->flags | (job)->peer->flags) & WEIR_SIDE_SEEN))

/* A segment's traits. */
#define ENFORCED 0x01u
#define FROM_CLIENT 0x02u
#define REPEATS 0x04u /* If it is a SYN, the one that its side's stream began with. */
#define ANSWERS WEIR_TCP_ACK
#define FROM_SERVICE 0x20u /* A privileged port. */
#define TO_SERVICE 0x40u

/* Whether, of the traits in `mask`, it has just those in `wanted`. */
#define IS_JUST(traits, wanted, mask) (((traits) & (mask)) == (wanted))

/* Time alone ends a flow only when it has no stream from a handshake to protect. */
static int has_expired(weir_job_ptr job)
{
    if (IS_TCP(job) &&
        (job->request->enforce || (job->own->flags | job->peer->flags) & WEIR_SIDE_SYN))
        return 0;
    return weir_flow_is_idle(job, job->flow);
}

int weir_changes_flow(weir_job_ptr job)
{
    uint32_t flags = job->flow->flags;

    if (IS_NEW(job) || has_expired(job))
        return 1;
    if (!IS_TCP(job))
        return !(flags & WEIR_FLOW_ESTABLISHED) && job->peer->flags & WEIR_SIDE_SEEN;
    return job->request->tcp_flags & (WEIR_TCP_SYN | WEIR_TCP_RST) || flags & WEIR_FLOW_OPENING;
}

static void open_side(weir_job_ptr job, weir_side_ptr side, uint32_t start)
{
    side->flags |= WEIR_SIDE_SYN;
    job->flow->flags |= WEIR_FLOW_STREAM | WEIR_FLOW_OPENING;
    weir_stream_open(job, side, start);
}

static int acknowledges_peer(weir_job_ptr job)
{
    weir_side_ptr peer = job->peer;

    return job->request->tcp_acknowledgement - peer->anchors[0] <= peer->high - peer->anchors[0];
}

/* The first ACK after a side's rival SYNs says which of them arrived. */
static void settle_peer_start(weir_job_ptr job)
{
    weir_side_ptr peer = job->peer;

    if (peer->flags & WEIR_SIDE_ASKING && !acknowledges_peer(job)) {
        weir_store_free_all(job, peer);
        open_side(job, peer, job->request->tcp_acknowledgement);
    }
    peer->flags &= ~WEIR_SIDE_ASKING;
}

/* Whether a SYN may wipe the flow by itself. Inline, a forged RST and SYN must not wipe the first
 * half of an attack. */
static int is_over(weir_job_ptr job, uint32_t traits)
{
    uint32_t flags = job->flow->flags;

    if (traits & ANSWERS && (traits & ENFORCED || flags & WEIR_FLOW_OPENING))
        return 0;
    if (!(traits & ENFORCED)) {
        /* A tap cannot hold a client to a SYN that has had no answer. */
        if (flags & WEIR_FLOW_CLOSED || (flags & WEIR_FLOW_RESET && !(traits & REPEATS)) ||
            (IS_JUST(traits, FROM_CLIENT, FROM_CLIENT | ANSWERS | REPEATS) &&
             !(flags & WEIR_FLOW_ESTABLISHED || job->peer->flags & WEIR_SIDE_OPEN)))
            return 1;
    } else if (!(flags & WEIR_FLOW_OPENING)) {
        return flags & WEIR_FLOW_CLOSED && traits & FROM_CLIENT;
    }
    /* Of two ends that both send a SYN, the first is the client unless it has a service's port. */
    return (IS_JUST(traits, TO_SERVICE, TO_SERVICE | FROM_SERVICE | ANSWERS | FROM_CLIENT) &&
            !(job->own->flags & WEIR_SIDE_OPEN)) ||
           weir_flow_is_idle(job, job->flow);
}

/* Whether a SYN-ACK accepts another connection than the one that the flow holds. */
static int accepts_new_connection(weir_job_ptr job, uint32_t traits)
{
    weir_side_ptr own = job->own;
    uint32_t flags = job->flow->flags;
    uint32_t acknowledged = job->request->tcp_acknowledgement;
    uint32_t is_asked = job->peer->flags & WEIR_SIDE_ASKING;
    int fits = acknowledges_peer(job);

    if (flags & WEIR_FLOW_OPENING) {
        /* The roles came from a SYN-ACK that answered nothing. */
        if (traits & FROM_CLIENT)
            return !(flags & WEIR_FLOW_CALLED);
        if (traits & ENFORCED)
            return 0;
        /* Refused data comes again, and only inline can it be held to be the same. */
        if (!(own->flags & WEIR_SIDE_OPEN))
            return acknowledged != job->peer->edge && (is_asked || fits);
    }
    /* A SYN-ACK that is only repeated may cross half an attack. Its ACK never goes back. */
    return is_asked &&
           (!(traits & REPEATS) || !fits ||
            (own->flags & WEIR_SIDE_ACKS && WEIR_BEFORE(acknowledged, own->acknowledged)) ||
            (flags & WEIR_FLOW_RESET && !(traits & ENFORCED)));
}

/* Whether nobody has said which of the side's SYNs arrived. A tap may have missed the server's. */
#define IS_IN_DOUBT(own, traits) \
    ((own)->flags & WEIR_SIDE_ASKING && !IS_JUST(traits, FROM_CLIENT, FROM_CLIENT | ENFORCED))

static int track_further_syn(weir_job_ptr job, uint32_t traits)
{
    weir_flow_ptr flow = job->flow;
    weir_side_ptr own = job->own;
    weir_side_ptr peer = job->peer;
    uint32_t is_opening = flow->flags & WEIR_FLOW_OPENING;

    if (traits & ANSWERS) {
        /* The answer to one rival came first, and the stream may have gone on from there. */
        if (flow->flags & WEIR_FLOW_RIVALLED && !(peer->flags & WEIR_SIDE_ASKING) &&
            job->request->tcp_acknowledgement != peer->anchors[0])
            flow->flags |= WEIR_FLOW_FAULTY;
        if (is_opening)
            settle_peer_start(job);
    } else if (!is_opening) {
        own->flags |= WEIR_SIDE_ASKING;
    }
    if (traits & ENFORCED) {
        /* It may have begun again at the same numbers, and no longer have what it acknowledged. */
        own->flags &= ~WEIR_SIDE_ACKS;
        /* The same goes for its peer, so data on a repeated SYN could pass as acknowledged. */
        if (IS_JUST(traits, REPEATS, REPEATS | ANSWERS) && peer->flags & WEIR_SIDE_OPEN)
            return 0;
    }
    if (traits & REPEATS)
        return !IS_IN_DOUBT(own, traits);
    if (!is_opening)
        return 0;
    if (!(own->flags & WEIR_SIDE_OPEN)) {
        open_side(job, own, job->message->payload_at);
        return 1;
    }
    /* No ACK could tell bytes that arrived from bytes that only lead up to the other start. */
    flow->flags |= own->segments ? WEIR_FLOW_FAULTY : WEIR_FLOW_RIVALLED;
    own->flags |= WEIR_SIDE_ASKING;
    return 0;
}

static int track_syn(weir_job_ptr job, uint32_t traits)
{
    weir_flow_ptr flow = job->flow;
    weir_side_ptr own = job->own;
    uint32_t is_server = (traits & ANSWERS) != 0;
    int is_called = !is_server;

    if (!IS_NEW(job)) {
        if (is_server && accepts_new_connection(job, traits))
            is_called = 1;
        else if (!is_over(job, traits))
            return track_further_syn(job, traits);
        /* In a split handshake it is the client that sends the SYN-ACK. */
        if (traits & FROM_CLIENT && own->flags & WEIR_SIDE_ASKING)
            is_server = 0;
        weir_flow_restart(job);
        if (!(traits & (ANSWERS | ENFORCED)))
            own->flags = WEIR_SIDE_ASKING;
    }
    flow->client = SIDE_NUMBER(job) ^ is_server;
    if (is_called)
        flow->flags |= WEIR_FLOW_CALLED;
    else if (!job->engine->config.midstream)
        return 1;
    if (traits & ANSWERS)
        open_side(job, job->peer, job->request->tcp_acknowledgement);
    open_side(job, own, job->message->payload_at);
    return 1;
}

static int track_other_segment(weir_job_ptr job, uint32_t traits)
{
    weir_flow_ptr flow = job->flow;
    weir_side_ptr own = job->own;
    uint32_t midstream = job->engine->config.midstream;

    if (midstream && IS_JUST(traits, FROM_SERVICE, FROM_SERVICE | TO_SERVICE) && IS_NEW(job))
        flow->client = !SIDE_NUMBER(job);
    if (job->request->tcp_flags & WEIR_TCP_RST) {
        /* A receiver ignores a RST that is out of sequence. A FIN takes one number. */
        if (!(own->flags & WEIR_SIDE_OPEN) ||
            job->message->payload_at - own->edge <= own->high + 1 - own->edge)
            flow->flags |= WEIR_FLOW_RESET;
        return 1;
    }
    if (flow->flags & WEIR_FLOW_OPENING) {
        if (IS_IN_DOUBT(own, traits))
            return 0;
        if (traits & ANSWERS && traits & FROM_CLIENT && job->peer->flags & WEIR_SIDE_OPEN) {
            settle_peer_start(job);
            flow->flags &= ~(WEIR_FLOW_OPENING | WEIR_FLOW_RESET);
        }
    }
    if (midstream || (traits & ANSWERS && own->flags & job->peer->flags & WEIR_SIDE_SYN))
        flow->flags |= WEIR_FLOW_STREAM | WEIR_FLOW_ESTABLISHED;
    return 1;
}

static uint32_t traits_of(weir_job_ptr job)
{
    const WEIR_LOCAL struct weir_dpi_request *request = job->request;
    weir_side_ptr own = job->own;
    uint32_t traits = request->tcp_flags & ANSWERS;

    if (request->enforce)
        traits |= ENFORCED;
    if (own == &job->flow->sides[job->flow->client])
        traits |= FROM_CLIENT;
    if (own->flags & WEIR_SIDE_OPEN && own->anchors[0] == job->message->payload_at)
        traits |= REPEATS;
    if (request->source_port < FIRST_UNPRIVILEGED_PORT)
        traits |= FROM_SERVICE;
    if (request->destination_port < FIRST_UNPRIVILEGED_PORT)
        traits |= TO_SERVICE;
    return traits;
}

int weir_track_handshake(weir_job_ptr job)
{
    uint32_t traits;

    if (has_expired(job))
        weir_flow_restart(job);
    if (!IS_TCP(job)) {
        if (job->peer->flags & WEIR_SIDE_SEEN)
            job->flow->flags |= WEIR_FLOW_ESTABLISHED;
        return 1;
    }
    traits = traits_of(job);
    if ((job->request->tcp_flags & (WEIR_TCP_SYN | WEIR_TCP_RST)) == WEIR_TCP_SYN)
        return track_syn(job, traits);
    return track_other_segment(job, traits);
}
