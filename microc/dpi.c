#include "microc/dpi.h"

#include "microc/failure.h"
#include "microc/filter.h"
#include "microc/flow_table.h"
#include "microc/handshake.h"
#include "microc/host_link.h"
#include "microc/lookout.h"
#include "microc/pressure.h"
#include "microc/steering.h"
#include "microc/stream.h"

#define DIRECTION_FACTS (WEIR_FACT_TO_SERVER | WEIR_FACT_TO_CLIENT)
#define FRAME_FACTS (WEIR_FACT_PAYLOAD_IS_NEW | WEIR_FACT_STREAM_END | WEIR_FACT_FIRST_IN_DIRECTION)
#define FLOWLESS_FACTS \
    (WEIR_FACT_TO_SERVER | WEIR_FACT_NOT_ESTABLISHED | WEIR_FACT_FIRST_IN_DIRECTION)

/* A receiver cuts a datagram to its UDP length, so a trailer must not hide the payload's end. */
static uint32_t packet_end(weir_job_ptr job, uint32_t length)
{
    const WEIR_LOCAL struct weir_dpi_request *request = job->request;
    uint32_t end = request->ip_end ? request->ip_end : length;
    uint32_t udp_end;

    if (request->protocol != WEIR_PROTOCOL_UDP || request->shape != WEIR_SHAPE_WHOLE)
        return end;
    udp_end = request->l4_offset + (*weir_frame_bytes(job->frame, request->l4_offset + 4) << 8 |
                                    *weir_frame_bytes(job->frame, request->l4_offset + 5));
    return udp_end < request->payload_offset ? end : WEIR_MIN(end, udp_end);
}

/* Starts the message. Returns where the packet ends, which a snap length may put past the frame. */
static uint32_t describe_frame(weir_job_ptr job)
{
    const WEIR_LOCAL struct weir_dpi_request *request = job->request;
    WEIR_LOCAL struct weir_host *message = job->message;
    uint32_t length = weir_frame_length(job->frame);
    uint32_t end = packet_end(job, length);
    /* A fragment's bytes are inspected once the host has rebuilt their datagram. */
    uint32_t payload =
        request->shape == WEIR_SHAPE_FRAGMENT ? 0 : WEIR_MIN(end, length) - request->payload_offset;
    uint32_t facts = request->ip_version == 4 ? WEIR_FACT_IPV4 : WEIR_FACT_IPV6;

    if (request->shape == WEIR_SHAPE_FRAGMENT)
        facts |= WEIR_FACT_FRAGMENT;
    else if (request->protocol == WEIR_PROTOCOL_TCP || request->protocol == WEIR_PROTOCOL_UDP)
        facts |= WEIR_FACT_HAS_PORTS;
    if (payload)
        facts |= WEIR_FACT_HAS_PAYLOAD;
    if (request->enforce)
        facts |= WEIR_FACT_ENFORCED;

    message->facts = (uint16_t)facts;
    message->views = 0;
    message->protocol = request->protocol;
    message->l3_offset = request->l3_offset;
    message->l4_offset = request->l4_offset;
    message->payload_offset = request->payload_offset;
    message->payload_length = (uint16_t)payload;
    message->payload_at = message->client_size = message->server_size = message->cause = 0;
    message->new_from = message->window_to = 0;
    message->match_id = message->classes = message->flow_match_id = message->flow_classes = 0;
    message->classifier_id = message->classifier_classes = message->classifier_matches = 0;
    message->flow_classifier_id = 0;
    if (facts & WEIR_FACT_HAS_PORTS && request->protocol == WEIR_PROTOCOL_TCP)
        message->payload_at = request->tcp_sequence + ((request->tcp_flags & WEIR_TCP_SYN) != 0);
    return end;
}

static uint32_t flow_facts(weir_job_ptr job)
{
    weir_flow_ptr flow = job->flow;

    return (job->own == &flow->sides[flow->client] ? WEIR_FACT_TO_SERVER : WEIR_FACT_TO_CLIENT) |
           (flow->flags & WEIR_FLOW_ESTABLISHED ? WEIR_FACT_ESTABLISHED
                                                : WEIR_FACT_NOT_ESTABLISHED);
}

static void examine_alone(weir_job_ptr job)
{
    weir_examine(job, WEIR_VIEW_PACKET | (job->message->payload_length ? WEIR_VIEW_LONE : 0));
}

/* For a packet that must leave no trace in any flow. */
static void inspect_without_flow(weir_job_ptr job, uint32_t facts)
{
    weir_flow_release(job);
    job->message->facts |= facts;
    examine_alone(job);
}

static int is_reassembled(weir_job_ptr job)
{
    return (job->flow->flags & (WEIR_FLOW_STREAM | WEIR_FLOW_ENCRYPTED)) == WEIR_FLOW_STREAM &&
           job->request->scope == WEIR_SCOPE_STREAMS;
}

/* Whether nothing that the flow still sends could change what happens to it. */
static int is_settled(weir_job_ptr job)
{
    weir_flow_ptr flow = job->flow;

    return flow->flags & WEIR_FLOW_BYPASS ||
           (job->request->enforce && (WEIR_FLOW_CLASSES(flow) & job->request->final_classes ||
                                      flow->flags & WEIR_FLOW_FAULTY));
}

static void inspect_in_flow(weir_job_ptr job)
{
    WEIR_LOCAL struct weir_host *message = job->message;
    uint32_t tcp_flags = job->request->tcp_flags;

    message->facts |= flow_facts(job);
    /* Rules that look only at a side's first packet must also meet the flows that are running. */
    if (job->own->edition != job->bank->edition && job->request->signatures) {
        message->facts |= WEIR_FACT_FIRST_IN_DIRECTION;
        weir_meet_bank(job);
    }
    if (tcp_flags & WEIR_TCP_SYN && message->payload_length)
        message->facts |= WEIR_FACT_ESTABLISHED;
    job->own->flags |= WEIR_SIDE_SEEN;
    job->flow->last_seen = weir_frame_seconds(job->frame);
    if (is_settled(job))
        return;

    if (job->flow->flags & WEIR_FLOW_ENCRYPTED) {
        message->payload_length = 0;
        message->facts &= ~WEIR_FACT_HAS_PAYLOAD;
    }
    if (!is_reassembled(job)) {
        examine_alone(job);
    } else {
        message->facts |= WEIR_FACT_HAS_STREAM;
        weir_stream_track(job);
        weir_stream_report_sizes(job);
        /* No receiver delivers the data on a RST. */
        if (!message->payload_length || tcp_flags & WEIR_TCP_RST) {
            examine_alone(job);
        } else if (!weir_stream_segment(job)) {
            weir_refuse(job);
            return;
        }
    }
    weir_steer(job);
}

static void inspect_whole_packet(weir_job_ptr job)
{
    int changes_flow;
    int waits_in_vain;

    do {
        weir_flow_find(job, 1);
        if (!job->flow) {
            if (!weir_fail(job, WEIR_OPEN_FLOW_TABLE_FULL))
                inspect_without_flow(job, FLOWLESS_FACTS);
            return;
        }
        changes_flow = weir_changes_flow(job);
        waits_in_vain = weir_waits_in_vain(job);
    } while ((changes_flow || waits_in_vain) && !weir_flow_lock_both(job));

    if (waits_in_vain)
        weir_abandon_suspects(job);
    if (!changes_flow || weir_track_handshake(job)) {
        inspect_in_flow(job);
        job->message->flow_classifier_id =
            (job->own->classified.last_id ? job->own : job->peer)->classified.last_id;
    } else if (!job->message->payload_length || !weir_refuse(job)) {
        inspect_without_flow(job, FLOWLESS_FACTS);
    }
}

/* A datagram has no stream to mislead, so a tap inspects it whatever its checksum says. */
static int is_spoiled(weir_job_ptr job, uint32_t end)
{
    const WEIR_LOCAL struct weir_dpi_request *request = job->request;

    if (job->engine->config.trust_checksums || weir_frame_checksums_hold(job->frame, request, end))
        return 0;
    WEIR_COUNT(job, BAD_CHECKSUM);
    return request->enforce || request->protocol != WEIR_PROTOCOL_UDP ||
           request->shape != WEIR_SHAPE_WHOLE;
}

static void inspect_wire_frame(weir_job_ptr job)
{
    const WEIR_LOCAL struct weir_dpi_request *request = job->request;
    uint32_t length = weir_frame_length(job->frame);
    uint32_t end = describe_frame(job);

    if (!job->bank->edition) {
        WEIR_COUNT(job, NO_RULES);
        weir_refuse(job);
    } else if (request->shape == WEIR_SHAPE_MALFORMED ||
               WEIR_MIN(end, length) - request->payload_offset > 0xffff ||
               (end > length && request->enforce)) {
        WEIR_COUNT(job, MALFORMED);
        weir_refuse(job);
    } else if (end <= length && is_spoiled(job, end)) {
        if (!weir_refuse(job)) {
            weir_flow_find(job, 0);
            inspect_without_flow(job, job->flow ? flow_facts(job) : FLOWLESS_FACTS);
        }
    } else if (request->shape == WEIR_SHAPE_FRAGMENT) {
        WEIR_COUNT(job, FRAGMENTS);
        inspect_without_flow(job, FLOWLESS_FACTS);
    } else {
        inspect_whole_packet(job);
    }
}

static void turn_to_peer(weir_job_ptr job)
{
    weir_side_ptr own = job->own;

    job->own = job->peer;
    job->peer = own;
    job->message->facts ^= WEIR_FACT_PEER_STREAM | DIRECTION_FACTS;
}

/* What the peer sent before the protocol was known has yet to meet that protocol's rules. */
static void revisit_peer(weir_job_ptr job)
{
    turn_to_peer(job);
    job->own->flags &= ~WEIR_SIDE_REVISIT;
    job->message->views = WEIR_VIEW_STREAM;
    job->stage = WEIR_STAGE_SUSPECT;
    weir_stream_repeat_window(job);
    weir_steer(job);
}

/* The host has ended a scan, so its parser must catch up before the frame may go on. */
static int hand_back_scan(weir_job_ptr job)
{
    if (!WEIR_HAS_SCAN(job->own) || !weir_lookout_is_due(job, job->own)) {
        if (!WEIR_HAS_SCAN(job->peer) || !weir_lookout_is_due(job, job->peer))
            return 0;
        turn_to_peer(job);
    }
    job->message->views = WEIR_VIEW_PROTOCOL;
    job->message->new_from = job->message->window_to;
    job->stage = WEIR_STAGE_SUSPECT;
    return 1;
}

/* A frame carries one window to the host, so this stops at a suspect and its verdict goes on. */
static void skip_gaps(weir_job_ptr job)
{
    uint32_t sides = 2;

    while (sides && job->stage != WEIR_STAGE_SUSPECT) {
        job->message->views = 0;
        if (weir_stream_skip_gap(job)) {
            weir_steer(job);
        } else {
            turn_to_peer(job);
            sides--;
        }
    }
}

/* What an ACK or a verdict may have made due on either side of a stream. */
static void tend_streams(weir_job_ptr job)
{
    job->message->facts &= ~FRAME_FACTS;
    if (job->message->kind == WEIR_KIND_VERDICT && job->request->signatures && !is_settled(job) &&
        hand_back_scan(job))
        return;
    if (job->locks == WEIR_BOTH_SIDES && job->peer->flags & WEIR_SIDE_REVISIT &&
        job->request->signatures && !is_settled(job))
        revisit_peer(job);
    else if ((weir_stream_overdue(job, job->own, job->peer) ||
              weir_stream_overdue(job, job->peer, job->own)) &&
             !is_settled(job) && weir_flow_lock_both(job))
        skip_gaps(job);
    if (!job->flow || job->stage == WEIR_STAGE_SUSPECT)
        return;

    if (weir_stream_is_closed(job) && weir_flow_lock_both(job) && weir_stream_is_closed(job) &&
        !weir_flow_is_at_host(job->flow)) {
        job->flow->flags |= WEIR_FLOW_CLOSED;
        weir_stream_forget(job, job->own);
        weir_stream_forget(job, job->peer);
    }
}

/* These come from the message, so a verdict gives what its suspect would have given. */
static void report_frame(weir_job_ptr job)
{
    const WEIR_LOCAL struct weir_host *message = job->message;
    WEIR_LOCAL struct weir_dpi_result *result = job->result;

    if (!(message->facts & WEIR_FACT_TO_CLIENT) != !(message->facts & WEIR_FACT_PEER_STREAM))
        result->direction = WEIR_TO_CLIENT;
    result->classes |= message->classifier_classes;
    result->classifier_id = message->classifier_id;
    result->classifier_matches = message->classifier_matches;
    result->flow_classifier_id = message->flow_classifier_id;
}

/* A suspect that a verdict brings about only takes that verdict's place in the queue. */
static int host_takes_suspect(weir_job_ptr job)
{
    return job->request->host_state == WEIR_HOST_UP ||
           (job->request->host_state != WEIR_HOST_DOWN && job->message->kind == WEIR_KIND_VERDICT);
}

/* Sends a suspect on its way, or reports what sticks to the flow. */
static void conclude(weir_job_ptr job)
{
    WEIR_LOCAL struct weir_dpi_result *result = job->result;

    if (job->flow && is_reassembled(job) && job->stage != WEIR_STAGE_SUSPECT &&
        result->next == WEIR_NEXT_POLICY && job->bank->edition)
        tend_streams(job);
    if (job->stage == WEIR_STAGE_SUSPECT) {
        if (host_takes_suspect(job))
            weir_send_suspect(job);
        else
            weir_withhold_suspect(job);
    }
    report_frame(job);
    if (!job->flow)
        return;

    if (job->flow->flags & WEIR_FLOW_FAULTY && result->next == WEIR_NEXT_POLICY)
        weir_refuse(job);
    if (job->own->flags & WEIR_SIDE_OPEN) {
        weir_stream_trim(job, job->own, job->peer);
        weir_note_weight(job);
    }
    result->flow = job->message->flow;
    result->flow_match_id = job->flow->match_id;
    result->flow_classes = WEIR_FLOW_CLASSES(job->flow);
}

void weir_dpi(weir_job_ptr job)
{
    WEIR_LOCAL struct weir_dpi_result *result = job->result;
    uint32_t kind = job->message->kind;

    result->match_id = result->classes = result->flow_match_id = result->flow_classes = 0;
    result->classifier_id = result->classifier_matches = result->flow_classifier_id = 0;
    result->flow = 0;
    result->direction = WEIR_TO_SERVER;
    result->next = WEIR_NEXT_POLICY;
    job->bank = &job->engine->config.banks[job->request->generation & 1];
    job->flow = 0;
    job->stage = WEIR_STAGE_INSPECTED;

    if (kind == WEIR_KIND_FETCH) {
        weir_flow_recall(job);
        weir_answer_fetch(job);
    } else if (kind == WEIR_KIND_VERDICT) {
        uint32_t failure = weir_accept_verdict(job);

        if (failure)
            weir_fail(job, failure);
        conclude(job);
    } else {
        weir_relieve_pressure(job);
        inspect_wire_frame(job);
        conclude(job);
        weir_increment(&job->engine->stages[job->stage]);
    }
    weir_flow_release(job);
}
