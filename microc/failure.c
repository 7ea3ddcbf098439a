#include "microc/failure.h"

#include "microc/flow_table.h"

/* A host may die and be replaced between two packets of a flow. */
#define LONGEST_WAIT_SECONDS 5u

int weir_refuse(weir_job_ptr job)
{
    if (job->request->enforce)
        job->result->next = WEIR_NEXT_FAULT;
    return job->request->enforce;
}

int weir_fail(weir_job_ptr job, uint32_t cause)
{
    if (!WEIR_FAILS_OPEN(job, cause))
        return weir_refuse(job);
    if (job->request->enforce)
        WEIR_COUNT(job, PASSED_UNJUDGED);
    return 0;
}

static void owe(weir_side_ptr side, uint32_t from)
{
    if (!(side->flags & WEIR_SIDE_OWES) || WEIR_BEFORE(from, side->owed_from))
        side->owed_from = from;
    side->flags |= WEIR_SIDE_OWES;
}

void weir_withhold_suspect(weir_job_ptr job)
{
    const WEIR_LOCAL struct weir_host *message = job->message;
    weir_side_ptr own = job->own;
    int has_bytes = message->new_from != message->window_to;
    int is_dropped = weir_fail(job, job->request->host_state);

    if (job->request->host_state == WEIR_HOST_DOWN)
        WEIR_COUNT(job, HOST_DOWN);
    else
        WEIR_COUNT(job, HOST_OVERLOADED);
    if (!job->flow)
        return;

    if (message->facts & WEIR_FACT_FIRST_IN_DIRECTION)
        own->edition = 0;
    if (!is_dropped) {
        own->flags &= ~(WEIR_SIDE_OWES | WEIR_SIDE_DEFERRED);
    } else if (has_bytes || message->facts & WEIR_FACT_STREAM_END) {
        uint32_t from = has_bytes ? message->new_from : own->edge;

        if (!WEIR_IS_PINNED(own))
            own->pinned_from = from - WEIR_WINDOW_BYTES;
        owe(own, from);
    }
}

void weir_carry_owed(weir_job_ptr job)
{
    WEIR_LOCAL struct weir_host *message = job->message;
    weir_side_ptr own = job->own;
    uint32_t from = WEIR_EARLIER(own->owed_from, message->new_from);
    uint32_t oldest = own->kept_from;

    /* What is pinned may reach back over a gap. */
    if (own->flags & WEIR_SIDE_GAPPED)
        oldest = WEIR_LATER(oldest, own->floor);
    message->new_from = from = WEIR_LATER(from, oldest);
    message->window_from = WEIR_LATER(from - WEIR_WINDOW_BYTES, oldest);
    message->facts &= ~WEIR_FACT_PAYLOAD_IS_NEW;
    if (from != message->window_to)
        message->views |= WEIR_VIEW_STREAM;
    if ((own->flags | job->peer->flags) & WEIR_SIDE_HANDED_OVER)
        message->views |= WEIR_VIEW_PROTOCOL;
    if (own->flags & WEIR_SIDE_ENDED)
        message->facts |= WEIR_FACT_STREAM_END;
    own->flags &= ~WEIR_SIDE_OWES;
}

/* Time alone proves nothing when failing closed: a live host that lost a verdict has spent its
 * match, and would pass the same bytes a second time. */
static int side_waits_in_vain(weir_job_ptr job, weir_side_ptr side)
{
    return WEIR_AT_HOST(side) &&
           (job->request->host_state == WEIR_HOST_DOWN ||
            (WEIR_FAILS_OPEN(job, WEIR_OPEN_HOST_DOWN) &&
             WEIR_BEFORE(side->asked_at + LONGEST_WAIT_SECONDS, weir_frame_seconds(job->frame))));
}

int weir_waits_in_vain(weir_job_ptr job)
{
    return side_waits_in_vain(job, job->own) || side_waits_in_vain(job, job->peer);
}

void weir_abandon_suspects(weir_job_ptr job)
{
    weir_flow_ptr flow = job->flow;
    weir_side_ptr side;

    for (side = flow->sides; side != flow->sides + 2; side++) {
        if (!side_waits_in_vain(job, side))
            continue;
        WEIR_COUNT(job, SUSPECTS_ABANDONED);
        side->verdicts = side->suspects;
        side->edition = 0;
        if (side->flags & WEIR_SIDE_OPEN)
            owe(side, side->pinned_from + WEIR_WINDOW_BYTES);
        /* A host that only stalled still sets the flowbits of those suspects. */
        flow->gates = WEIR_EVERY_GATE;
        flow->gates_edition = job->bank->edition;
    }
}
