#include "microc/filter.h"

#include "microc/candidate.h"
#include "microc/classify.h"
#include "microc/pass.h"

#define TABLES(job) (&(job)->bank->tables)

#define FINGERPRINT_WORDS (sizeof(struct nic_fingerprint) / sizeof(uint32_t))
#define WORDS(fingerprint) ((WEIR_MEM uint32_t *)(WEIR_MEM void *)&(fingerprint))

typedef const WEIR_MEM struct nic_group *group_ptr;

void weir_watch_restart(weir_job_ptr job, weir_watch_ptr watch, uint32_t at)
{
    weir_zero(watch, offsetof(struct weir_watch, armed));
    watch->edition = job->bank->edition;
    watch->spill_until = at;
    watch->epoch = at;
}

static void begin_pass(weir_job_ptr job, uint32_t views)
{
    const WEIR_LOCAL struct weir_dpi_request *request = job->request;
    uint32_t facts = job->message->facts;
    uint32_t source_groups = request->source_groups | NIC_EVERY_ADDRESS;
    uint32_t destination_groups = request->destination_groups | NIC_EVERY_ADDRESS;

    if (facts & WEIR_FACT_PEER_STREAM) {
        job->source_groups = destination_groups;
        job->destination_groups = source_groups;
        job->source_port = request->destination_port;
        job->destination_port = request->source_port;
    } else {
        job->source_groups = source_groups;
        job->destination_groups = destination_groups;
        job->source_port = request->source_port;
        job->destination_port = request->destination_port;
    }
    job->facts = facts | (job->flow && job->flow->service != WEIR_SERVICE_UNKNOWN
                              ? NIC_MAY_CARRY << job->flow->service
                              : ~(NIC_MAY_CARRY - 1));
    weir_pass_begin(job, views);

    if (views & WEIR_VIEW_STREAM) {
        job->watch = &job->own->watch;
        job->facts |= WEIR_FACT_ESTABLISHED;
        if (WEIR_RARELY(!WEIR_WATCH_IS_CURRENT(job))) {
            job->from = WEIR_HISTORY_FROM(job);
            weir_watch_restart(job, job->watch, job->from);
            WEIR_COUNT(job, RESCANS);
        } else if (WEIR_WITH_ARMING && job->from - job->watch->epoch >= WEIR_WINDOW_BYTES) {
            job->watch->epoch = job->from;
            weir_copy(&job->watch->seen_before, &job->watch->seen, sizeof job->watch->seen);
            weir_zero(&job->watch->seen, sizeof job->watch->seen);
        }
    } else {
        job->watch = &job->scratch->watch;
        weir_watch_restart(job, job->watch, job->from);
    }
}

static void find_literals(weir_job_ptr job, group_ptr group)
{
    uint32_t at = job->from;

    job->scan.transitions = TABLES(job)->half + group->transitions.first;
    job->scan.first_accepting = group->first_accepting;
    job->scan.state = job->watch->state;
    while (at != job->to) {
        uint32_t length = weir_pass_scan(job, at, 1);
        const WEIR_MEM uint32_t *hit;

        for (hit = job->scratch->hits; *hit; hit++) {
            const WEIR_MEM struct nic_output *output =
                TABLES(job)->output + group->outputs.first +
                (WEIR_HIT_STATE(*hit) - group->first_accepting);
            uint32_t word;

            for (word = 0; WEIR_WITH_ARMING && word < FINGERPRINT_WORDS; word++)
                WORDS(job->watch->seen)[word] |= WORDS(output->fingerprint)[word];
            if (output->candidates.count) {
                WEIR_REACH_STAGE(job, LITERAL);
                weir_consider(job, output, at + WEIR_HIT_INDEX(*hit) + 1);
            }
        }
        at += length;
    }
    job->watch->state = job->scan.state;
}

static void probe_header(weir_job_ptr job, group_ptr group)
{
    const WEIR_MEM struct nic_probe *probe = TABLES(job)->probe + group->header_probes.first;
    uint32_t left;

    for (left = group->header_probes.count; left; left--, probe++) {
        uint32_t value = weir_header_value(job, probe->source, probe->offset) & 0xff;
        uint32_t output = TABLES(job)->half[probe->outputs.first + value];

        if (output)
            weir_consider(job, TABLES(job)->output + output, job->to);
    }
}

/* Probes those offsets from `start` that fall among the bytes of the pass. */
static void probe_payload(weir_job_ptr job, group_ptr group, uint32_t start)
{
    const WEIR_MEM struct nic_probe *probe = TABLES(job)->probe + group->payload_probes.first;
    uint32_t left = group->payload_probes.count;
    /* A pass over history may begin before the start. */
    uint32_t passed = start - job->from < job->to - job->from ? 0 : job->from - start;

    if (!left || probe[left - 1].offset < passed)
        return;
    for (; left && probe->offset < job->to - start; left--, probe++) {
        uint32_t at = start + probe->offset;
        uint32_t byte;
        uint32_t output;

        if (probe->offset < passed)
            continue;
        /* A pass over the packet has all its bytes in the frame. */
        byte = job->views & WEIR_VIEW_PACKET
                   ? *weir_frame_bytes(job->frame, job->message->payload_offset + (at - job->from))
                   : weir_byte_at(job, at);
        output = TABLES(job)->half[probe->outputs.first + byte];
        if (output) {
            WEIR_REACH_STAGE(job, LITERAL);
            weir_consider(job, TABLES(job)->output + output, at + 1);
        }
    }
}

static void probe_payload_from_each_start(weir_job_ptr job, group_ptr group)
{
    uint32_t i;

    if (job->views & WEIR_VIEW_PACKET)
        probe_payload(job, group, job->from);
    if (!(job->views & WEIR_VIEW_STREAM))
        return;
    for (i = 0; i < WEIR_ANCHORS; i++) {
        uint32_t start = job->own->anchors[i];
        int probed = (i && start == job->own->anchors[0]) ||
                     (job->views & WEIR_VIEW_PACKET && start == job->from);

        if (!probed)
            probe_payload(job, group, start);
    }
}

/* Bytes need no look if every window that has one of them spills. So a direction that keeps on
 * spilling is left to the host for a while, on a platform that asks for it. */
static void filter_bytes(weir_job_ptr job, group_ptr group)
{
    const int may_rest = WEIR_WITH_ARMING && WEIR_UNFILTERED_BYTES != 0;
    uint32_t until = job->watch->spill_until;

    if (may_rest && WEIR_BEFORE(job->to + WEIR_WINDOW_BYTES, until))
        return;
    probe_payload_from_each_start(job, group);
    find_literals(job, group);
    if (may_rest && WEIR_BEFORE(job->to, until) && job->watch->spill_until != until)
        job->watch->spill_until += WEIR_UNFILTERED_BYTES;
}

static uint32_t open_gates(weir_job_ptr job)
{
    weir_flow_ptr flow = job->flow;

    if (!flow)
        return 0;
    return flow->gates_edition && flow->gates_edition != job->bank->edition ? WEIR_EVERY_GATE
                                                                            : flow->gates;
}

/* But for the flow's service and gates, which a verdict may change. */
static int is_complete(weir_job_ptr job, const WEIR_MEM struct nic_filter *filter)
{
    weir_watch_ptr watch = job->watch;
    uint32_t lacking = filter->header.needs % NIC_MAY_CARRY & ~(uint32_t)job->message->facts;
    uint32_t word;

    for (word = 0; word < FINGERPRINT_WORDS; word++)
        lacking |= WORDS(filter->fingerprint)[word] &
                   ~(WORDS(watch->seen)[word] | WORDS(watch->seen_before)[word]);
    return !lacking;
}

/* The last stage, which also disarms what can no longer match after these bytes. */
static void judge_armed(weir_job_ptr job)
{
    weir_watch_ptr watch = job->watch;
    uint32_t slot = WEIR_WITH_ARMING ? watch->armed_count : 0;

    while (slot--) {
        const WEIR_MEM struct nic_filter *filter = TABLES(job)->filter + watch->armed[slot].filter;

        if (job->stage != WEIR_STAGE_SUSPECT && is_complete(job, filter)) {
            job->message->cause = filter->sid;
            if (filter->services >> (job->flow ? job->flow->service : WEIR_SERVICE_UNKNOWN) & 1 &&
                !(filter->gates & ~open_gates(job)))
                job->stage = WEIR_STAGE_SUSPECT;
        }
        if (!WEIR_BEFORE(job->to, watch->armed[slot].until)) {
            uint32_t last = --watch->armed_count;

            watch->armed[slot].filter = watch->armed[last].filter;
            watch->armed[slot].until = watch->armed[last].until;
        }
    }
    if (WEIR_BEFORE(job->from, watch->spill_until) && job->stage != WEIR_STAGE_SUSPECT) {
        job->stage = WEIR_STAGE_SUSPECT;
        job->message->cause = 0;
        WEIR_COUNT(job, SPILLS);
    }
    watch->spill_until = WEIR_LATER(watch->spill_until, job->to);
}

group_ptr weir_group(weir_job_ptr job)
{
    uint32_t protocol = job->message->protocol;

    return TABLES(job)->group + (protocol == WEIR_PROTOCOL_TCP   ? NIC_TRANSPORT_TCP
                                 : protocol == WEIR_PROTOCOL_UDP ? NIC_TRANSPORT_UDP
                                                                 : NIC_TRANSPORT_OTHER);
}

void weir_examine(weir_job_ptr job, uint32_t views)
{
    group_ptr group = weir_group(job);

    if (WEIR_MAY_CLASSIFY(job))
        weir_classify(job, views);
    if (!job->request->signatures) {
        /* The watch misses these bytes, and must catch up if the flow is given rules. */
        if (views & WEIR_VIEW_STREAM) {
            job->own->watch.edition = 0;
            job->own->flags &= ~(WEIR_SIDE_OWES | WEIR_SIDE_DEFERRED);
        }
        return;
    }
    job->message->views |= views;
    if (!WEIR_WITH_FILTER || job->engine->config.send_everything) {
        job->stage = WEIR_STAGE_SUSPECT;
        return;
    }
    begin_pass(job, views);
    probe_header(job, group);
    if (job->from != job->to)
        filter_bytes(job, group);
    judge_armed(job);
}
