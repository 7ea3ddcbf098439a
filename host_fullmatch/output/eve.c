#include "host_fullmatch/output/eve.h"

#include <stdlib.h>

#include "host_fullmatch/output/evidence.h"
#include "host_fullmatch/output/fast_log.h"
#include "host_fullmatch/output/record.h"
#include "p4src/constants.h"

#define BATCH_BYTES (64u << 10)

/* A packet that raises more is not waited for: its records get the verdict so far. */
#define MOST_HELD_BYTES (16u << 20)

struct eve {
    const struct host_group_config *config;
    uint32_t worker;
    struct logs *logs;
    struct text records; /* Not yet given to their log, as are `fast_lines`. */
    struct text fast_lines;

    const struct suspect *suspect;
    struct window window;
    unsigned window_direction; /* The suspect's own is turned to that of each transaction. */
    struct text held;          /* Open records, one to a line. */
    bool is_denied;
};

struct eve *eve_open(const struct host_group_config *config, uint32_t worker, struct logs *logs)
{
    struct eve *eve = malloc(sizeof *eve);
    if (eve)
        *eve = (struct eve){.config = config, .worker = worker, .logs = logs};
    return eve;
}

void eve_begin(struct eve *eve, const struct suspect *suspect, struct window window)
{
    eve->suspect = suspect;
    eve->window = window;
    eve->window_direction = direction_of(&suspect->header);
    eve->is_denied = false;
}

static void add_payload(struct eve *eve, const struct db_rule *rule, const struct alert *alert)
{
    const struct suspect *suspect = alert->suspect;
    const struct weir_host *header = &suspect->header;
    bool is_of_stream = alert->transaction ||
                        (suspect->views & WEIR_VIEW_STREAM && !(rule->views & WEIR_VIEW_PACKET));
    /* A message can be completed by a packet of the other side, which shows none of it. */
    if (suspect->frame_length == 0 || direction_of(header) != eve->window_direction)
        evidence_add_payload(&eve->held, NULL, 0, suspect_is(suspect, WEIR_FACT_HAS_STREAM));
    else if (is_of_stream && eve->window.length > 0)
        evidence_add_payload(&eve->held, eve->window.bytes, eve->window.length, true);
    else
        evidence_add_payload(&eve->held, suspect->frame + header->payload_offset,
                             header->payload_length, false);
}

/* A flow that has ended has no packet left to drop. */
static const char *verdict_on(const struct eve *eve)
{
    const struct suspect *suspect = eve->suspect;
    const struct weir_host *header = &suspect->header;
    uint32_t classes = header->classes | header->flow_classes;
    if (suspect->frame_length > 0 && suspect_is(suspect, WEIR_FACT_ENFORCED) &&
        (eve->is_denied || header->failed))
        return "drop";
    return classes & WEIR_CLASS_PASS ? "pass" : "alert";
}

void eve_flush(struct eve *eve)
{
    log_file_take(eve->logs->records, &eve->records);
    log_file_take(eve->logs->fast_log, &eve->fast_lines);
}

static void release_held(struct eve *eve)
{
    const char *verdict = verdict_on(eve);
    struct text *held = &eve->held;
    struct text *records = &eve->records;
    for (size_t at = 0; !held->is_short && at < held->length;) {
        const char *record = held->bytes + at;
        size_t length = (const char *)memchr(record, '\n', held->length - at) - record;
        text_add_bytes(records, record, length);
        record_close(records, verdict);
        at += length + 1;
    }
    records->is_short |= held->is_short;
    held->length = 0;
    held->is_short = false;

    if (!eve->config->batches_logs || eve->config->is_live || records->length >= BATCH_BYTES)
        eve_flush(eve);
}

void eve_alert(struct eve *eve, const struct db_rule *rule, struct alert *alert,
               struct alert_counts *counts)
{
    const struct suspect *suspect = alert->suspect;
    alert_complete(alert, eve->config, eve->worker);
    eve->is_denied |= alert->is_denied;

    const struct counted *counted = alert_counts_note(counts, alert->signature);
    fast_log_add_line(&eve->fast_lines, alert, &counted->for_fast_log);
    record_open(&eve->held, alert, &counted->for_record);
    if (eve->config->logs_payload)
        add_payload(eve, rule, alert);
    if (eve->config->logs_packet && suspect->frame_length > 0)
        evidence_add_packet(&eve->held, suspect->frame, suspect->frame_length);
    text_add(&eve->held, "\n");
    if (eve->held.length >= MOST_HELD_BYTES)
        release_held(eve);
}

void eve_finish(struct eve *eve, bool is_denied)
{
    eve->is_denied = is_denied;
    if (eve->held.length > 0 || eve->held.is_short)
        release_held(eve);
}

void eve_close(struct eve *eve)
{
    if (!eve)
        return;
    eve_flush(eve);
    text_free(&eve->held);
    text_free(&eve->records);
    text_free(&eve->fast_lines);
    free(eve);
}
