#include "host_fullmatch/sequencer.h"

#include <stdlib.h>
#include <string.h>

#include "host_fullmatch/transactions.h"
#include "p4src/constants.h"
#include "p4src/dpi_codec.h"

#define FETCH_PATIENCE (NANOSECONDS / 2)
#define MOST_ATTEMPTS 4

/* Only a flow's first parked suspect fetches: its window is then history for the next one. */
struct parked {
    struct parked *next;
    struct assembly *assembly;
    TAILQ_ENTRY(parked) by_age; /* Linked while it has an assembly. */
    uint64_t deadline;          /* 0 until a tick sets it: a backlog makes stamps old. */
    uint32_t attempts;
    size_t cost;
    struct suspect *next_part; /* `held` at first, if there is one, and then `suspect`. */
    struct suspect held;       /* Brings the parser the bytes that the NIC held back from it. */
    struct suspect suspect;
    uint8_t frame[];
};

static uint32_t window_size(const struct suspect *suspect)
{
    const struct weir_host *header = &suspect->header;
    return suspect->views & (WEIR_VIEW_STREAM | WEIR_VIEW_PROTOCOL)
               ? header->window_to - header->window_from
               : 0;
}

static uint32_t held_size(const struct suspect *suspect)
{
    const struct weir_host *header = &suspect->header;
    uint32_t size = WEIR_HELD_TO(header) - WEIR_HELD_FROM(header);
    bool is_held = (header->scan == WEIR_SCAN_HELD || header->scan == WEIR_SCAN_PEER_HELD) &&
                   suspect->views & WEIR_VIEW_PROTOCOL;
    return is_held && size <= BODY_LIMIT ? size : 0;
}

static struct suspect held_part(const struct suspect *suspect)
{
    struct suspect held = *suspect;
    struct weir_host *header = &held.header;
    uint32_t history = WEIR_HELD_FROM(header) - header->window_from;

    header->new_from = WEIR_HELD_FROM(header);
    header->window_to = WEIR_HELD_TO(header);
    /* Its window then has all that the suspect's own needs from the history. */
    header->window_from = header->new_from - (history <= WEIR_WINDOW_BYTES ? history : 0);
    header->facts &= ~(WEIR_FACT_PAYLOAD_IS_NEW | WEIR_FACT_STREAM_END);
    header->payload_length = 0;
    held.views = WEIR_VIEW_PROTOCOL;
    if (header->scan == WEIR_SCAN_PEER_HELD) {
        header->facts ^= WEIR_FACT_PEER_STREAM | WEIR_FACT_TO_SERVER | WEIR_FACT_TO_CLIENT;
        header->window_from = header->stream_start = header->new_from;
        header->turn_0 = header->turn_1 = header->turn_2 = header->turn_3 = header->new_from;
        held.source = suspect->destination;
        held.destination = suspect->source;
    }
    return held;
}

static void take_findings(struct weir_host *to, const struct weir_host *from)
{
    to->match_id = from->match_id;
    to->classes = from->classes;
    to->flow_match_id = from->flow_match_id;
    to->flow_classes = from->flow_classes;
    to->failed = from->failed;
}

static size_t parking_cost(const struct suspect *suspect)
{
    return sizeof(struct parked) + suspect->frame_length + window_size(suspect) +
           held_size(suspect);
}

static void send_verdict(struct sequencer *sequencer, struct suspect *suspect)
{
    struct flow *flow = flows_find(sequencer->flows, suspect->header.flow);
    struct weir_host *verdict = &suspect->header;
    verdict->kind = WEIR_KIND_VERDICT;
    verdict->scan = WEIR_SCAN_NONE;
    verdict->gates = inspector_gates(sequencer->inspector, flow, verdict->generation);
    verdict->steer = flow && flow->is_passed ? WEIR_STEER_BYPASS : WEIR_STEER_SCAN;
    if (flow && flow->session)
        session_steer(flow->session, verdict);
    sequencer->counters->failed_verdicts += verdict->failed != 0;

    uint8_t header[WEIR_HOST_BYTES];
    weir_host_write(verdict, header);
    sequencer->config->send(sequencer->config->link, header, suspect->frame, suspect->frame_length);
}

/* A flow has one from the first bytes that the NIC hands over. */
static struct session *session_of(struct sequencer *sequencer, struct suspect *suspect)
{
    struct flow *flow = flows_find(sequencer->flows, suspect->header.flow);
    if ((flow && flow->session) || !(suspect->views & WEIR_VIEW_PROTOCOL))
        return flow ? flow->session : NULL;

    flow = flows_claim(sequencer->flows, &suspect->header);
    if (flow && (flow->session = session_open(&sequencer->sessions)))
        return flow->session;
    sequencer->counters->out_of_memory++;
    suspect->header.failed |= WEIR_FAILED_RESOURCES;
    return NULL;
}

static void settle(struct sequencer *sequencer, struct suspect *suspect, struct window window)
{
    if (window.length < window_size(suspect)) {
        sequencer->counters->missing_bytes += window_size(suspect) - window.length;
        suspect->header.failed |= WEIR_FAILED_RESOURCES;
    }
    struct session *session = session_of(sequencer, suspect);
    if (session) {
        session_take(session, suspect, window);
    } else {
        inspector_begin(sequencer->inspector, suspect, window);
        inspector_finish(sequencer->inspector);
    }
    if (window.length > 0)
        history_keep(sequencer->history, &suspect->header, window.bytes, window.length);
}

static void settle_without_fetch(struct sequencer *sequencer, const struct flow *flow,
                                 struct suspect *suspect)
{
    struct window window = {0};
    if (flow && flow->is_passed)
        return;
    if (window_size(suspect) > 0) {
        struct window_plan plan = window_plan(sequencer->history, suspect);
        window = window_at_hand(&plan, suspect, sequencer->room);
        sequencer->counters->history_hits += plan.gap_to > 0 && window.length == plan.size;
    }
    settle(sequencer, suspect, window);
}

static bool needs_fetch(const struct sequencer *sequencer, const struct flow *flow,
                        const struct suspect *suspect)
{
    if (window_size(suspect) == 0 || (flow && flow->is_passed))
        return false;
    struct window_plan plan = window_plan(sequencer->history, suspect);
    return plan.gap_from < plan.gap_to;
}

static bool start_fetching(struct sequencer *sequencer, struct parked *parked)
{
    struct counters *counters = sequencer->counters;
    struct window_plan plan = window_plan(sequencer->history, parked->next_part);
    parked->assembly =
        assembly_start(&plan, parked->next_part, sequencer->config, &counters->fetches);
    if (!parked->assembly) {
        counters->out_of_memory++;
        return false;
    }
    counters->fetched_bytes += plan.gap_to - plan.gap_from;
    parked->attempts = 1;
    TAILQ_INSERT_TAIL(&sequencer->fetching, parked, by_age);
    return true;
}

static void stop_fetching(struct sequencer *sequencer, struct parked *parked)
{
    if (parked->assembly)
        TAILQ_REMOVE(&sequencer->fetching, parked, by_age);
    free(parked->assembly);
    parked->assembly = NULL;
    parked->deadline = 0;
}

static void release_first(struct sequencer *sequencer, struct flow *flow)
{
    struct parked *parked = flow->first_parked;
    flow->first_parked = parked->next;
    allowance_change(&sequencer->counters->memory.parked, parked->cost, 0);
    stop_fetching(sequencer, parked);
    free(parked);
}

/* Settles the next part of the flow's first parked suspect with the bytes that there are. */
static void settle_first(struct sequencer *sequencer, struct flow *flow)
{
    struct parked *parked = flow->first_parked;
    if (parked->assembly)
        settle(sequencer, parked->next_part, assembly_window(parked->assembly));
    else
        settle_without_fetch(sequencer, flow, parked->next_part);
    if (parked->next_part == &parked->held) {
        take_findings(&parked->suspect.header, &parked->held.header);
        parked->next_part = &parked->suspect;
        stop_fetching(sequencer, parked);
    } else {
        send_verdict(sequencer, &parked->suspect);
        release_first(sequencer, flow);
    }
}

static void settle_all(struct sequencer *sequencer, struct flow *flow)
{
    while (flow->first_parked)
        settle_first(sequencer, flow);
}

/* Settles parked suspects until one has to wait for its fetches. */
static void advance(struct sequencer *sequencer, struct flow *flow)
{
    for (struct parked *parked; (parked = flow->first_parked); settle_first(sequencer, flow))
        if (needs_fetch(sequencer, flow, parked->next_part) && start_fetching(sequencer, parked))
            return;
}

static bool park(struct sequencer *sequencer, const struct suspect *suspect)
{
    if (!allowance_admits(&sequencer->counters->memory.parked, 0, parking_cost(suspect)))
        return false;
    struct flow *flow = flows_claim(sequencer->flows, &suspect->header);
    struct parked *parked = flow ? malloc(sizeof *parked + suspect->frame_length) : NULL;
    if (!parked) {
        sequencer->counters->out_of_memory++;
        return false;
    }
    *parked = (struct parked){.cost = parking_cost(suspect), .suspect = *suspect};
    parked->suspect.frame = memcpy(parked->frame, suspect->frame, suspect->frame_length);
    parked->next_part = &parked->suspect;
    if (held_size(suspect) > 0) {
        parked->held = held_part(&parked->suspect);
        parked->next_part = &parked->held;
    }
    allowance_change(&sequencer->counters->memory.parked, 0, parked->cost);
    sequencer->counters->parked++;

    if (flow->first_parked) {
        flow->last_parked = flow->last_parked->next = parked;
    } else {
        flow->first_parked = flow->last_parked = parked;
        advance(sequencer, flow);
    }
    return true;
}

void sequencer_take_suspect(struct sequencer *sequencer, struct suspect *suspect)
{
    if (window_size(suspect) > 0)
        history_prefetch(sequencer->history, &suspect->header);
    struct flow *flow = flows_find(sequencer->flows, suspect->header.flow);
    if (flow && flow->serial != suspect->header.flow_serial) {
        settle_all(sequencer, flow);
        session_close(flow->session);
        flows_reset(sequencer->flows, flow, suspect->header.flow_serial);
    }
    if ((flow && flow->first_parked) || held_size(suspect) > 0 ||
        needs_fetch(sequencer, flow, suspect)) {
        if (park(sequencer, suspect))
            return;
        sequencer->counters->parking_overflows++;
        suspect->header.failed |= WEIR_FAILED_RESOURCES;
        /* Verdicts keep their order, so the earlier suspects can wait no longer. */
        if (flow)
            settle_all(sequencer, flow);
    }
    settle_without_fetch(sequencer, flow, suspect);
    send_verdict(sequencer, suspect);
}

void sequencer_take_reply(struct sequencer *sequencer, const struct weir_host *reply,
                          const uint8_t *body, uint32_t length)
{
    struct flow *flow = flows_find(sequencer->flows, reply->flow);
    if (!flow || flow->serial != reply->flow_serial || !flow->first_parked ||
        !assembly_fill(flow->first_parked->assembly, reply, body, length)) {
        sequencer->counters->stray_replies++;
    } else if (assembly_is_complete(flow->first_parked->assembly)) {
        settle_first(sequencer, flow);
        advance(sequencer, flow);
    }
}

static struct flow *flow_of(const struct sequencer *sequencer, const struct parked *parked)
{
    return sequencer->flows->by_handle[parked->suspect.header.flow];
}

void sequencer_tick(struct sequencer *sequencer, uint64_t nanoseconds)
{
    for (struct parked *parked = TAILQ_FIRST(&sequencer->fetching), *next; parked; parked = next) {
        next = TAILQ_NEXT(parked, by_age);
        if (parked->deadline == 0)
            parked->deadline = nanoseconds + FETCH_PATIENCE;
        if (nanoseconds < parked->deadline)
            continue;
        if (parked->attempts++ < MOST_ATTEMPTS) {
            sequencer->counters->fetches_repeated++;
            sequencer->counters->fetches +=
                assembly_ask(parked->assembly, parked->next_part, sequencer->config);
            parked->deadline = nanoseconds + FETCH_PATIENCE;
        } else {
            struct flow *flow = flow_of(sequencer, parked);
            sequencer->counters->fetches_lost++;
            settle_first(sequencer, flow);
            advance(sequencer, flow);
        }
    }
}

void sequencer_finish(struct sequencer *sequencer)
{
    for (struct parked *parked; (parked = TAILQ_FIRST(&sequencer->fetching));)
        settle_all(sequencer, flow_of(sequencer, parked));
}

void sequencer_close(struct sequencer *sequencer)
{
    for (struct flow *flow = sequencer->flows->allocated; flow; flow = flow->next_allocated) {
        while (flow->first_parked)
            release_first(sequencer, flow);
        session_close(flow->session);
    }
}
