#include "microc/host_link.h"

#include "microc/flow_table.h"
#include "microc/steering.h"
#include "microc/store.h"

void weir_send_suspect(weir_job_ptr job)
{
    WEIR_LOCAL struct weir_host *message = job->message;
    weir_side_ptr own = job->own;

    message->kind = WEIR_KIND_SUSPECT;
    message->gates = message->steer = message->failed = 0;
    job->result->next = WEIR_NEXT_HOST;
    message->service = job->flow ? job->flow->service : WEIR_SERVICE_UNKNOWN;
    message->client_wanted_from = message->server_wanted_from = 0;
    if (message->new_from == message->window_to)
        message->window_from = message->new_from = message->window_to = job->flow ? own->edge : 0;
    if (!job->flow) {
        message->flow = message->flow_serial = message->ticket = 0;
        message->stream_start = message->turn_0 = message->turn_1 = 0;
        message->turn_2 = message->turn_3 = 0;
        return;
    }
    message->stream_start = own->anchors[0];
    message->turn_0 = own->anchors[1];
    message->turn_1 = own->anchors[2];
    message->turn_2 = own->anchors[3];
    message->turn_3 = own->anchors[4];
    if (!WEIR_AT_HOST(own))
        own->pinned_from = message->new_from - WEIR_WINDOW_BYTES;
    message->ticket = own->suspects++;
}

void weir_answer_fetch(weir_job_ptr job)
{
    WEIR_LOCAL struct weir_host *message = job->message;
    uint32_t first = message->window_from;
    uint32_t end = message->window_to;
    uint32_t at = end;

    job->result->next = WEIR_NEXT_HOST;
    WEIR_COUNT(job, FETCHES);
    if (job->flow && end - first <= weir_frame_length(job->frame) &&
        end - job->own->kept_from <= job->own->high - job->own->kept_from)
        at = WEIR_LATER(first, job->own->kept_from);

    message->window_from = at;
    while (at != end) {
        const WEIR_MEM uint8_t *stored = weir_store_bytes(job, at);
        uint32_t run = weir_frame_run(job->frame, at - first);

        run = WEIR_MIN(run, WEIR_STORE_RUN(at));
        run = WEIR_MIN(run, end - at);
        if (stored)
            weir_copy(weir_frame_bytes(job->frame, at - first), stored, run);
        else
            message->window_from = at + run;
        at += run;
    }
    if (message->window_from != first)
        WEIR_COUNT(job, FETCHES_SHORT);
}

/* How many verdicts should have come before this one. */
static uint16_t verdicts_ahead(weir_job_ptr job)
{
    return (uint16_t)(job->message->ticket - job->own->verdicts);
}

static void apply_verdict(weir_job_ptr job)
{
    const WEIR_LOCAL struct weir_host *message = job->message;
    weir_flow_ptr flow = job->flow;
    weir_side_ptr own = job->own;
    uint16_t skipped = verdicts_ahead(job);

    /* A verdict that was already passed over, or never asked for, changes nothing. */
    if (skipped >= (uint16_t)(own->suspects - own->verdicts))
        return;
    own->verdicts = (uint16_t)(message->ticket + 1);
    own->pinned_from = WEIR_LATER(own->pinned_from, message->window_to - WEIR_WINDOW_BYTES);

    /* The edge has moved on, so a retransmission would not bring those bytes to the host again. */
    if (skipped)
        WEIR_COUNT(job, VERDICTS_LOST);
    if (skipped || (message->failed && message->views & (WEIR_VIEW_STREAM | WEIR_VIEW_PROTOCOL)))
        flow->flags |= WEIR_FLOW_FAULTY;

    flow->gates = message->gates;
    weir_obey(job);
    if (message->flow_match_id && !(flow->classes & WEIR_CLASS_DROP))
        flow->match_id = message->flow_match_id;
    flow->classes |= message->flow_classes;
}

void weir_accept_verdict(weir_job_ptr job)
{
    uint32_t patience = WEIR_PATIENCE;

    /* Threads overtake each other, so the earlier verdict may be just behind. */
    for (weir_flow_recall(job); job->flow && verdicts_ahead(job) && patience; patience--) {
        weir_flow_release(job);
        weir_yield();
        weir_flow_recall(job);
    }
    if (job->flow)
        apply_verdict(job);
}
