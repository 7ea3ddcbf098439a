#include "microc/handshake.h"

#include "microc/flow_table.h"
#include "microc/stream.h"

#define IS_TCP(job) ((job)->request->protocol == WEIR_PROTOCOL_TCP)
#define SIDE_NUMBER(job) ((uint32_t)((job)->own != (job)->flow->sides))
#define IS_NEW(job) (!(((job)->own->flags | (job)->peer->flags) & WEIR_SIDE_SEEN))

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
    return job->request->tcp_flags & (WEIR_TCP_SYN | WEIR_TCP_RST) || flags & WEIR_FLOW_RIVAL ||
           (flags & (WEIR_FLOW_STREAM | WEIR_FLOW_ESTABLISHED)) == WEIR_FLOW_STREAM;
}

static void open_side(weir_job_ptr job, weir_side_ptr side, uint32_t start)
{
    weir_stream_open(job, side, start);
    side->flags |= WEIR_SIDE_SYN;
    job->flow->flags |= WEIR_FLOW_STREAM;
}

static int repeats_own_syn(weir_job_ptr job)
{
    return job->own->flags & WEIR_SIDE_SYN && job->own->anchors[0] == job->message->payload_at &&
           !(job->flow->flags & WEIR_FLOW_CLOSED) && !weir_flow_is_idle(job, job->flow);
}

/* Inline, only the other end's answer ends a connection: a forged RST and SYN must not wipe the
 * first half of an attack. */
static int yields_to_syn(weir_job_ptr job)
{
    uint32_t flags = job->flow->flags;

    return !job->request->enforce &&
           (flags & (WEIR_FLOW_RESET | WEIR_FLOW_CLOSED) || weir_flow_is_idle(job, job->flow) ||
            (!(flags & WEIR_FLOW_ESTABLISHED) && !(job->request->tcp_flags & WEIR_TCP_ACK) &&
             !(job->own->flags & job->peer->flags & WEIR_SIDE_SYN)));
}

static int note_rival(weir_job_ptr job)
{
    job->flow->flags |= WEIR_FLOW_RIVAL;
    job->flow->rival_side = SIDE_NUMBER(job);
    job->flow->rival_start = job->message->payload_at;
    return 0;
}

static int accepts_rival(weir_job_ptr job)
{
    return job->flow->flags & WEIR_FLOW_RIVAL && job->flow->rival_side != SIDE_NUMBER(job) &&
           job->flow->rival_start == job->request->tcp_acknowledgement;
}

static int track_syn(weir_job_ptr job)
{
    if (repeats_own_syn(job)) {
        /* A new connection may choose the old one's first sequence number. */
        if (job->own->flags & WEIR_SIDE_JOINED)
            job->own->flags |= WEIR_SIDE_ASKING;
        return 1;
    }
    if (!IS_NEW(job)) {
        if (!yields_to_syn(job)) {
            job->own->flags |= WEIR_SIDE_ASKING;
            return note_rival(job);
        }
        weir_flow_restart(job, job->own);
        job->own->flags |= WEIR_SIDE_ASKING;
    }
    open_side(job, job->own, job->message->payload_at);
    return 1;
}

/* Whether the first SYN-ACK leaves the client's stream as its SYN began it. */
static int confirms_syn(weir_job_ptr job)
{
    weir_side_ptr client = job->peer;
    uint32_t accepted = job->request->tcp_acknowledgement - client->anchors[0];

    /* A client ignores an answer to a SYN that it never sent. */
    if (accepted > client->edge - client->anchors[0])
        return !(client->flags & WEIR_SIDE_ASKING);
    /* Refused data comes again. Only inline can it be held to be the same. */
    return job->request->enforce || accepted == client->edge - client->anchors[0];
}

static int track_syn_ack(weir_job_ptr job)
{
    weir_side_ptr peer = job->peer;
    uint32_t acknowledged = job->request->tcp_acknowledgement;
    int unanswered = peer->flags & WEIR_SIDE_SYN && !(job->own->flags & WEIR_SIDE_OPEN);
    int rival_won = accepts_rival(job);

    if (!rival_won) {
        if (repeats_own_syn(job) &&
            !(job->flow->flags & WEIR_FLOW_RESET && peer->flags & WEIR_SIDE_ASKING))
            return 1;
        if (unanswered && confirms_syn(job)) {
            peer->flags &= ~WEIR_SIDE_ASKING;
            open_side(job, job->own, job->message->payload_at);
            return 1;
        }
        /* Only the last SYN is remembered, and the answer may be to an earlier one. */
        rival_won = (peer->flags & WEIR_SIDE_ASKING) != 0;
        if (!rival_won && !unanswered && !IS_NEW(job) && !yields_to_syn(job))
            return note_rival(job);
    }

    if (IS_NEW(job))
        job->flow->client = !SIDE_NUMBER(job);
    else
        weir_flow_restart(job, peer);
    if (rival_won || unanswered || job->engine->config.midstream) {
        open_side(job, peer, acknowledged);
        open_side(job, job->own, job->message->payload_at);
    }
    return 1;
}

/* Whether the server has sent different SYN-ACKs, and the client has yet to say which it took. */
static int server_start_is_in_doubt(weir_flow_ptr flow)
{
    weir_side_ptr client = &flow->sides[flow->client];

    return flow->flags & WEIR_FLOW_RIVAL && flow->rival_side != flow->client &&
           WEIR_SENT_SYN(client) && !(client->flags & WEIR_SIDE_JOINED);
}

static void settle_server_start(weir_job_ptr job)
{
    weir_side_ptr server = job->peer;
    uint32_t acknowledged = job->request->tcp_acknowledgement;

    if (acknowledged - server->anchors[0] > server->high - server->anchors[0]) {
        weir_stream_forget(job, server);
        open_side(job, server, acknowledged);
    }
    job->flow->flags &= ~WEIR_FLOW_RIVAL;
}

static int track_other_segment(weir_job_ptr job)
{
    weir_flow_ptr flow = job->flow;
    uint32_t flags = job->request->tcp_flags;

    if (flags & WEIR_TCP_RST) {
        /* A receiver ignores a RST that is out of sequence. A FIN takes one number. */
        if (!(job->own->flags & WEIR_SIDE_OPEN) ||
            job->message->payload_at - job->own->edge <= job->own->high + 1 - job->own->edge)
            flow->flags |= WEIR_FLOW_RESET;
        return 1;
    }
    if (server_start_is_in_doubt(flow)) {
        if (SIDE_NUMBER(job) != flow->client)
            return !job->message->payload_length;
        if (flags & WEIR_TCP_ACK)
            settle_server_start(job);
    }
    if (job->engine->config.midstream ||
        (flags & WEIR_TCP_ACK && job->own->flags & job->peer->flags & WEIR_SIDE_SYN))
        flow->flags |= WEIR_FLOW_STREAM | WEIR_FLOW_ESTABLISHED;

    /* Of two SYN-ACKs, the client says which one it took. */
    if (flags & WEIR_TCP_ACK && accepts_rival(job) && !job->peer->segments) {
        open_side(job, job->peer, flow->rival_start);
        flow->flags &= ~WEIR_FLOW_RIVAL;
    }
    return 1;
}

int weir_track_handshake(weir_job_ptr job)
{
    uint32_t flags = job->request->tcp_flags;

    if (has_expired(job))
        weir_flow_restart(job, job->own);
    if (!IS_TCP(job)) {
        if (job->peer->flags & WEIR_SIDE_SEEN)
            job->flow->flags |= WEIR_FLOW_ESTABLISHED;
        return 1;
    }
    if (flags & WEIR_TCP_SYN && !(flags & WEIR_TCP_RST))
        return flags & WEIR_TCP_ACK ? track_syn_ack(job) : track_syn(job);
    return track_other_segment(job);
}
