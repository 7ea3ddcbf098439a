#include "microc/stream.h"

#include "microc/filter.h"
#include "microc/flow_table.h"
#include "microc/lookout.h"
#include "microc/store.h"

/* No loss is this long, so an ACK that far ahead belongs to another connection. */
#define LONGEST_GAP 0x10000000u

/* Anchors follow the edge at this distance, so that they never seem to be ahead of it. */
#define FURTHEST_ANCHOR 0xc0000000u

/* It is odd, so the host can tell the laps of a stream apart by where they seem to start. */
#define ANCHOR_STEP (LONGEST_GAP + 1)

#define PAYLOAD_VIEWS (WEIR_VIEW_PACKET | WEIR_VIEW_SEGMENT)

void weir_stream_open(weir_job_ptr job, weir_side_ptr side, uint32_t start)
{
    uint32_t i;

    side->flags = (side->flags & ~(WEIR_SIDE_BEGUN | WEIR_SIDE_DEFERRED)) | WEIR_SIDE_OPEN;
    side->floor = side->kept_from = side->edge = side->high = side->owed_from = start;
    side->pinned_from = start - WEIR_WINDOW_BYTES;
    if (!side->first_block)
        side->origin = start;
    for (i = 0; i < WEIR_ANCHORS; i++)
        side->anchors[i] = start;
    weir_watch_restart(job, &side->watch, start);
}

/* The receiver has all of the side's bytes before this. */
static uint32_t received(weir_side_ptr side, weir_side_ptr receiver)
{
    if (receiver->flags & WEIR_SIDE_ACKS)
        return receiver->acknowledged;
    if (side->flags & WEIR_SIDE_SYN && side->floor == side->anchors[0])
        return side->floor;
    return side->floor - LONGEST_GAP;
}

void weir_stream_track(weir_job_ptr job)
{
    weir_side_ptr own = job->own;
    weir_side_ptr peer = job->peer;
    uint32_t flags = job->request->tcp_flags;
    uint32_t acknowledged = job->request->tcp_acknowledgement;

    if (flags & WEIR_TCP_FIN) {
        own->flags |= WEIR_SIDE_FIN;
        own->fin_at = job->message->payload_at + job->message->payload_length;
    }
    if ((flags & (WEIR_TCP_ACK | WEIR_TCP_RST)) != WEIR_TCP_ACK)
        return;
    if (!(flags & WEIR_TCP_SYN))
        own->flags |= WEIR_SIDE_JOINED;

    if (peer->flags & WEIR_SIDE_OPEN) {
        /* Inline, the receiver cannot have more than was forwarded, and a FIN. */
        uint32_t limit = peer->high + (job->request->enforce ? 1 : LONGEST_GAP);
        uint32_t before = received(peer, own);

        if (WEIR_BEFORE(limit, acknowledged))
            return;
        if (!WEIR_BEFORE(before, acknowledged) && !WEIR_BEFORE(peer->high + 1, before))
            return;
        own->flags |= WEIR_SIDE_ACKS;
    }
    own->acknowledged = acknowledged;
}

int weir_stream_is_closed(weir_job_ptr job)
{
    weir_side_ptr own = job->own;
    weir_side_ptr peer = job->peer;

    return own->flags & peer->flags & WEIR_SIDE_FIN && own->acknowledged == peer->high + 1 &&
           peer->acknowledged == own->high + 1 && own->edge == own->high &&
           peer->edge == peer->high;
}

static uint32_t size_of(weir_job_ptr job, weir_side_ptr side)
{
    if (side->flags & WEIR_SIDE_OPEN)
        return side->edge - side->anchors[0] + 1;
    return (job->flow->flags & WEIR_FLOW_ESTABLISHED) != 0;
}

void weir_stream_report_sizes(weir_job_ptr job)
{
    job->message->client_size = size_of(job, &job->flow->sides[job->flow->client]);
    job->message->server_size = size_of(job, &job->flow->sides[!job->flow->client]);
}

void weir_stream_trim(weir_job_ptr job, weir_side_ptr side, weir_side_ptr receiver)
{
    uint32_t keep = side->edge - WEIR_WINDOW_BYTES;

    if (job->request->enforce) {
        /* Without ACKs nothing would ever be freed, so the oldest bytes make room. */
        uint32_t unacknowledged = receiver->flags & WEIR_SIDE_ACKS
                                      ? receiver->acknowledged
                                      : side->edge - WEIR_STORE_SPAN / 2;

        keep = WEIR_EARLIER(keep, unacknowledged);
    }
    side->floor = keep = WEIR_LATER(keep, side->floor);
    if (WEIR_IS_PINNED(side))
        keep = WEIR_EARLIER(keep, side->pinned_from);
    if (WEIR_HAS_SCAN(side))
        keep = weir_lookout_keep(job, side, keep);
    if (WEIR_BEFORE(side->kept_from, keep)) {
        side->kept_from = keep;
        weir_store_free_before(job, side, keep);
    }
}

void weir_stream_forget(weir_job_ptr job, weir_side_ptr side)
{
    side->kept_from = side->high = side->edge;
    weir_store_free_all(job, side);
}

static void note_turn(weir_job_ptr job)
{
    weir_side_ptr own = job->own;
    uint32_t peer_segments = job->peer->segments;
    uint32_t i;

    if (own->peer_segments != peer_segments && own->anchors[1] != own->edge) {
        for (i = WEIR_ANCHORS - 1; i > 1; i--)
            own->anchors[i] = own->anchors[i - 1];
        own->anchors[1] = own->edge;
    }
    own->peer_segments = peer_segments;
}

static void move_edge(weir_side_ptr side, uint32_t to)
{
    uint32_t i;

    if ((side->edge ^ to) >= LONGEST_GAP)
        for (i = 0; i < WEIR_ANCHORS; i++)
            if (to - side->anchors[i] > FURTHEST_ANCHOR)
                side->anchors[i] += ANCHOR_STEP;
    side->edge = to;
    side->high = WEIR_LATER(side->high, to);
}

/* Moves the edge over new bytes, and describes their window in the message. */
static void advance(weir_job_ptr job, uint32_t to)
{
    WEIR_LOCAL struct weir_host *message = job->message;
    weir_side_ptr own = job->own;

    note_turn(job);
    message->window_from = WEIR_LATER(own->floor, own->edge - WEIR_WINDOW_BYTES);
    message->new_from = own->edge;
    move_edge(own, to);
    message->window_to = to;
    weir_stream_report_sizes(job);
}

void weir_stream_repeat_window(weir_job_ptr job)
{
    weir_side_ptr own = job->own;
    uint32_t oldest = WEIR_LATER(own->floor, own->edge - WEIR_WINDOW_BYTES);

    job->message->window_from = oldest;
    job->message->new_from = own->edge - WEIR_MIN(own->edge - oldest, own->edge - own->anchors[1]);
    job->message->window_to = own->edge;
}

static void jump(weir_job_ptr job, uint32_t to)
{
    weir_side_ptr own = job->own;

    WEIR_COUNT(job, GAPS_SKIPPED);
    if (!(own->flags & (WEIR_SIDE_GAPPED | WEIR_SIDE_SKIPPING)))
        own->wanted_from = own->edge;
    note_turn(job);
    move_edge(own, to);
    own->floor = to;
    weir_watch_restart(job, &own->watch, to);
    weir_stream_trim(job, own, job->peer);
    own->flags |= WEIR_SIDE_GAPPED;
}

uint32_t weir_stream_overdue(weir_job_ptr job, weir_side_ptr side, weir_side_ptr receiver)
{
    uint32_t span = side->high - side->edge;
    uint32_t has;

    /* A tap that never hears the receiver gives a hole up before the store is full. */
    if (!span || (span > WEIR_STORE_SPAN / 2 && !job->request->enforce &&
                  !(receiver->flags & WEIR_SIDE_SEEN)))
        return span;
    has = received(side, receiver);
    return WEIR_LATER(has, side->edge) - side->edge;
}

int weir_stream_skip_gap(weir_job_ptr job)
{
    weir_side_ptr own = job->own;
    uint32_t overdue = weir_stream_overdue(job, own, job->peer);
    uint32_t resume;

    if (!overdue)
        return 0;
    resume = weir_store_run_end(job, own->edge, 0);
    if (resume - own->edge > overdue)
        return 0;
    if (resume != own->edge)
        jump(job, resume);
    advance(job, weir_store_run_end(job, resume, 1));
    weir_examine(job, WEIR_VIEW_STREAM);
    return 1;
}

/* Without a handshake, the first segment seen need not be the first one sent. */
static void rewind_if_earlier(weir_job_ptr job)
{
    weir_side_ptr own = job->own;
    uint32_t has = received(own, job->peer);
    uint32_t at = WEIR_LATER(job->message->payload_at, has);
    uint32_t high = own->high;

    if (own->flags & (WEIR_SIDE_SYN | WEIR_SIDE_GAPPED) || own->kept_from != own->anchors[0] ||
        !WEIR_BEFORE(at, own->kept_from) || high - at > WEIR_STORE_SPAN / 2 ||
        at - job->message->payload_at >= job->message->payload_length)
        return;
    weir_store_make_early(job);
    weir_stream_open(job, own, at);
    own->high = high;
}

#define REFUSED 0x100u
#define CONTRADICTS 0x200u

/* Judges the part of a payload that repeats earlier bytes. Returns those flags, or a view. */
static uint32_t judge_overlap(weir_job_ptr job)
{
    weir_side_ptr own = job->own;
    uint32_t at = job->message->payload_at;
    uint32_t end = at + job->message->payload_length;
    uint32_t has = received(own, job->peer);
    uint32_t oldest = WEIR_LATER(own->floor, own->kept_from);
    uint32_t enforce = job->request->enforce;
    uint32_t judgement = 0;

    /* Only a keep-alive lies before the start, unless the SYN was forged. */
    if (enforce && own->flags & WEIR_SIDE_SYN && own->floor == own->anchors[0] &&
        WEIR_BEFORE(at + 1, own->floor))
        return REFUSED;
    has = WEIR_EARLIER(has, own->edge);
    if (!WEIR_BEFORE(has, end)) {
        /* The receiver has these bytes, but after a gap they may be ones that were never seen. */
        if (WEIR_BEFORE(at, own->floor) && own->flags & WEIR_SIDE_GAPPED)
            return enforce ? REFUSED : WEIR_VIEW_LONE;
        return 0;
    }
    if (WEIR_BEFORE(WEIR_LATER(at, has), oldest)) {
        WEIR_COUNT(job, TOO_OLD);
        /* Inline, unacknowledged bytes are missing if the stream gave way, or if chaff that the
         * receiver never got has pushed them out. Its SYN shows that its ACKs would be seen. */
        if (enforce && (WEIR_BEFORE(own->floor, own->kept_from) || WEIR_SENT_SYN(job->peer)))
            return REFUSED;
        judgement = WEIR_VIEW_LONE;
    }
    if (weir_store_contradicts(job, WEIR_LATER(at, oldest))) {
        WEIR_COUNT(job, CONTRADICTIONS);
        judgement |= enforce ? REFUSED : CONTRADICTS;
    }
    return judgement;
}

static int store(weir_job_ptr job, uint32_t end)
{
    weir_side_ptr own = job->own;

    /* An ACK frees nothing until its receiver's next packet, which this may be. */
    if (end - own->kept_from > WEIR_STORE_SPAN)
        weir_stream_trim(job, own, job->peer);
    if (end - own->kept_from > WEIR_STORE_SPAN || !weir_store_payload(job)) {
        WEIR_COUNT(job, NOT_STORED);
        return 0;
    }
    own->segments++;
    return 1;
}

int weir_stream_segment(weir_job_ptr job)
{
    WEIR_LOCAL struct weir_host *message = job->message;
    weir_side_ptr own = job->own;
    uint32_t at = message->payload_at;
    uint32_t end = at + message->payload_length;
    uint32_t judgement = 0;
    uint32_t release;

    if (!(own->flags & WEIR_SIDE_OPEN)) {
        /* A keep-alive's byte is garbage, and would move the start of the stream. */
        if (end - at == 1 && job->peer->flags & WEIR_SIDE_JOINED &&
            job->peer->acknowledged == end) {
            weir_examine(job, WEIR_VIEW_PACKET);
            return 1;
        }
        weir_stream_open(job, own, at);
    }
    /* The parser has finished, so a forged FIN would hide the rest. A keep-alive may follow. */
    if (job->request->enforce && own->flags & WEIR_SIDE_ENDED && WEIR_BEFORE(own->edge, end))
        return !WEIR_BEFORE(received(own, job->peer), end);
    if (WEIR_BEFORE(at, own->high)) {
        rewind_if_earlier(job);
        judgement = judge_overlap(job);
        if (judgement & REFUSED)
            return 0;
    } else if (at != own->edge && own->high == own->edge && !job->request->enforce) {
        uint32_t has = received(own, job->peer);

        if (WEIR_BEFORE(own->edge, has))
            jump(job, WEIR_EARLIER(has, at));
    }

    release = own->edge;
    if (WEIR_BEFORE(own->edge, end)) {
        if (store(job, end)) {
            if (WEIR_BEFORE(own->edge, at)) {
                WEIR_COUNT(job, EARLY_SEGMENTS);
                judgement |= judgement & CONTRADICTS ? 0 : WEIR_VIEW_EARLY;
            } else {
                release = weir_store_run_end(job, end, 1);
            }
        } else if (job->request->enforce) {
            return 0;
        } else {
            judgement |= WEIR_VIEW_LONE;
        }
    }

    if (release == own->edge) {
        weir_examine(job, PAYLOAD_VIEWS | (judgement & ~CONTRADICTS));
        return 1;
    }
    advance(job, release);
    if (release == end && !(judgement & CONTRADICTS)) {
        message->facts |= WEIR_FACT_PAYLOAD_IS_NEW;
        if (at == message->new_from && WEIR_WATCH_IS_CURRENT(job)) {
            weir_examine(job, PAYLOAD_VIEWS | WEIR_VIEW_STREAM);
            return 1;
        }
    }
    weir_examine(job, PAYLOAD_VIEWS | (judgement & ~CONTRADICTS));
    weir_examine(job, WEIR_VIEW_STREAM);
    return 1;
}
