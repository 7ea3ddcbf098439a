#include "microc/host_link.h"

#include "microc/failure.h"
#include "microc/flow_table.h"
#include "microc/lookout.h"
#include "microc/steering.h"
#include "microc/store.h"

/* The first suspect of a flow with a deferred side has the host fetch that side's opening, up to
 * its first gap. */
static void report_opening(weir_job_ptr job)
{
    WEIR_LOCAL struct weir_host *message = job->message;
    weir_side_ptr side = job->own->flags & WEIR_SIDE_DEFERRED ? job->own : job->peer;

    if (!(side->flags & WEIR_SIDE_DEFERRED) || weir_flow_is_at_host(job->flow))
        return;
    message->views |= WEIR_VIEW_PROTOCOL;
    message->scan = side == job->own ? WEIR_SCAN_HELD : WEIR_SCAN_PEER_HELD;
    WEIR_HELD_FROM(message) = side->kept_from;
    WEIR_HELD_TO(message) = side->flags & WEIR_SIDE_GAPPED ? side->wanted_from
                            : side == job->own             ? message->new_from
                                                           : side->edge;
}

void weir_send_suspect(weir_job_ptr job)
{
    WEIR_LOCAL struct weir_host *message = job->message;
    weir_side_ptr own = job->own;

    message->kind = WEIR_KIND_SUSPECT;
    message->generation = job->request->generation;
    message->gates = message->steer = message->failed = 0;
    message->scan = WEIR_SCAN_NONE;
    job->result->next = WEIR_NEXT_HOST;
    message->service = (uint16_t)(job->flow ? job->flow->service : WEIR_SERVICE_UNKNOWN);
    message->client_wanted_from = message->server_wanted_from = 0;
    if (message->new_from == message->window_to)
        message->window_from = message->new_from = message->window_to = job->flow ? own->edge : 0;
    if (!job->flow) {
        message->flow = message->flow_serial = message->ticket = 0;
        message->stream_start = message->turn_0 = message->turn_1 = 0;
        message->turn_2 = message->turn_3 = 0;
        return;
    }
    if (job->flow->sides[job->flow->client].flags & WEIR_SIDE_SYN)
        message->facts |= WEIR_FACT_HANDSHAKE;
    message->stream_start = own->anchors[0];
    message->turn_0 = own->anchors[1];
    message->turn_1 = own->anchors[2];
    message->turn_2 = own->anchors[3];
    message->turn_3 = own->anchors[4];
    if (own->flags & WEIR_SIDE_OWES && message->facts & WEIR_FACT_HAS_STREAM)
        weir_carry_owed(job);
    if (WEIR_HAS_SCAN(own) && message->views & WEIR_VIEW_PROTOCOL)
        weir_lookout_report(job);
    report_opening(job);
    if (!WEIR_IS_PINNED(own))
        own->pinned_from = message->new_from - WEIR_WINDOW_BYTES;
    own->asked_at = weir_frame_seconds(job->frame);
    message->ticket = own->suspects++;
}

void weir_answer_fetch(weir_job_ptr job)
{
    WEIR_LOCAL struct weir_host *message = job->message;
    uint32_t first = message->window_from;
    uint32_t end = message->window_to;
    uint32_t at = end;

    WEIR_COUNT(job, FETCHES);
    if (job->flow && end - first <= weir_frame_length(job->frame) &&
        end - job->own->kept_from <= job->own->high - job->own->kept_from)
        at = WEIR_LATER(first, job->own->kept_from);

    message->window_from = at;
    while (at != end) {
        const WEIR_MEM uint8_t *stored = weir_store_bytes(job, at);
        uint32_t run = weir_frame_run(job->frame, at - first);

        run = WEIR_MIN(run, WEIR_STORE_RUN(job, at));
        run = WEIR_MIN(run, end - at);
        if (stored)
            weir_copy(weir_frame_bytes(job->frame, at - first), stored, run);
        else
            message->window_from = at + run;
        at += run;
    }
    if (message->window_from != first)
        WEIR_COUNT(job, FETCHES_SHORT);
    job->result->next = WEIR_NEXT_HOST;
}

/* How many verdicts should have come before this one. */
static uint16_t verdicts_ahead(weir_job_ptr job)
{
    return (uint16_t)(job->message->ticket - job->own->verdicts);
}

/* If not, the verdict was passed over, given up or never asked for. */
static int is_awaited(weir_job_ptr job)
{
    return verdicts_ahead(job) < (uint16_t)(job->own->suspects - job->own->verdicts);
}

static void apply_verdict(weir_job_ptr job)
{
    const WEIR_LOCAL struct weir_host *message = job->message;
    weir_flow_ptr flow = job->flow;
    weir_side_ptr own = job->own;

    /* The edge has moved on, so a retransmission would not bring those bytes to the host again. */
    if (verdicts_ahead(job)) {
        WEIR_COUNT(job, VERDICTS_LOST);
        if (!WEIR_FAILS_OPEN(job, WEIR_OPEN_HOST_DOWN))
            flow->flags |= WEIR_FLOW_FAULTY;
    }
    if (message->failed && message->views & (WEIR_VIEW_STREAM | WEIR_VIEW_PROTOCOL) &&
        (message->failed & WEIR_FAILED_SEARCH_LIMIT ||
         !WEIR_FAILS_OPEN(job, WEIR_OPEN_HOST_OVERLOADED)))
        flow->flags |= WEIR_FLOW_FAULTY;

    own->verdicts = (uint16_t)(message->ticket + 1);
    /* A suspect from before the stream was opened has no place in it. */
    if (!WEIR_BEFORE(own->edge, message->window_to))
        own->pinned_from = WEIR_LATER(own->pinned_from, message->window_to - WEIR_WINDOW_BYTES);

    flow->gates =
        message->generation == job->request->generation ? message->gates : WEIR_EVERY_GATE;
    flow->gates_edition = job->bank->edition;
    weir_obey(job);
}

/* Also for a verdict that comes too late, since the host reports a match only once. */
static void keep_matches(weir_job_ptr job)
{
    const WEIR_LOCAL struct weir_host *message = job->message;
    weir_flow_ptr flow = job->flow;

    if (message->flow_match_id &&
        !(flow->classes & (WEIR_CLASS_DROP | job->request->final_classes)))
        flow->match_id = message->flow_match_id;
    flow->classes |= message->flow_classes;
}

static void await_turn(weir_job_ptr job)
{
    uint32_t patience = WEIR_PATIENCE;

    /* Threads overtake each other, so the earlier verdict may be just behind. */
    for (weir_flow_recall(job); job->flow && patience && verdicts_ahead(job) && is_awaited(job);
         patience--) {
        weir_flow_release(job);
        weir_yield();
        weir_flow_recall(job);
    }
}

uint32_t weir_accept_verdict(weir_job_ptr job)
{
    const WEIR_LOCAL struct weir_host *message = job->message;
    /* A target may return the suspects that a dead host never read. They say nothing. */
    int is_returned =
        message->failed == WEIR_FAILED_RESOURCES && job->request->host_state == WEIR_HOST_DOWN;
    uint32_t cause = message->failed ? WEIR_OPEN_HOST_OVERLOADED : 0;

    job->result->match_id = message->match_id;
    job->result->classes = message->classes;
    await_turn(job);
    if (job->flow) {
        if (is_returned)
            weir_abandon_suspects(job);
        /* A late frame may repeat bytes that only a lost suspect had in its window. */
        if (is_awaited(job))
            apply_verdict(job);
        else
            cause = WEIR_OPEN_HOST_DOWN;
        keep_matches(job);
    }
    if (is_returned) {
        WEIR_COUNT(job, HOST_DOWN);
        cause = WEIR_OPEN_HOST_DOWN;
    }
    return message->failed & WEIR_FAILED_SEARCH_LIMIT ? WEIR_NEVER_OPEN : cause;
}
