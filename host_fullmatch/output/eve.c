#include "host_fullmatch/output/eve.h"

#include <stdlib.h>

#include "host_fullmatch/output/evidence.h"
#include "host_fullmatch/output/fast_log.h"
#include "host_fullmatch/output/log_file.h"
#include "host_fullmatch/output/record.h"
#include "host_fullmatch/output/tally.h"
#include "p4src/constants.h"

#define BATCH_BYTES (64u << 10)

/* A packet that raises more is not waited for: its records get the verdict so far. */
#define MOST_HELD_BYTES (16u << 20)

struct eve {
    const struct db_image *db;
    struct host_config config;
    struct log_file records;
    struct log_file fast_log;
    struct tally *tally;

    const struct suspect *suspect;
    struct window window;
    unsigned window_direction; /* The suspect's own is turned to that of each transaction. */
    struct text held;          /* Open records, one to a line. */
    bool is_blocked;
};

struct eve *eve_open(const struct db_image *db, const struct host_config *config,
                     char error[HOST_ERROR_SIZE])
{
    struct eve *eve = calloc(1, sizeof *eve);
    if (!eve)
        return NULL;
    eve->db = db;
    eve->config = *config;
    eve->tally = tally_open(db);
    if (eve->tally && log_file_open(&eve->records, config->eve_path, error) &&
        log_file_open(&eve->fast_log, config->fast_log_path, error))
        return eve;
    eve_close(eve, error);
    return NULL;
}

void eve_begin(struct eve *eve, const struct suspect *suspect, struct window window)
{
    eve->suspect = suspect;
    eve->window = window;
    eve->window_direction = direction_of(&suspect->header);
    eve->is_blocked = false;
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

/* As the default policy decides it. A flow that has ended has no packet left to drop. */
static const char *verdict_on(const struct eve *eve)
{
    const struct suspect *suspect = eve->suspect;
    const struct weir_host *header = &suspect->header;
    uint32_t classes = header->classes | header->flow_classes;
    if (suspect->frame_length > 0 && suspect_is(suspect, WEIR_FACT_ENFORCED) &&
        (eve->is_blocked || header->failed || classes & WEIR_CLASS_DROP))
        return "drop";
    return classes & WEIR_CLASS_PASS ? "pass" : "alert";
}

static void release_held(struct eve *eve)
{
    const char *verdict = verdict_on(eve);
    struct text *held = &eve->held;
    struct text *records = &eve->records.unwritten;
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

    if (!eve->config.batches_logs || records->length >= BATCH_BYTES) {
        log_file_flush(&eve->records);
        log_file_flush(&eve->fast_log);
    }
}

void eve_alert(struct eve *eve, const struct db_rule *rule, const struct suspect *suspect,
               struct transaction *transaction)
{
    const struct db_signature *signature = &eve->db->signature[rule->signature];
    struct alert alert = {.signature = signature, .suspect = suspect, .transaction = transaction};
    alert_complete(&alert);
    eve->is_blocked |= alert.is_blocked;

    const struct tallied *tallied = tally_count(eve->tally, signature);
    fast_log_add_line(&eve->fast_log.unwritten, &alert, &tallied->for_fast_log);
    record_open(&eve->held, &alert, &tallied->for_record, eve->config.flow_handles);
    if (eve->config.logs_payload)
        add_payload(eve, rule, &alert);
    if (eve->config.logs_packet && suspect->frame_length > 0)
        evidence_add_packet(&eve->held, suspect->frame, suspect->frame_length);
    text_add(&eve->held, "\n");
    if (eve->held.length >= MOST_HELD_BYTES)
        release_held(eve);
}

void eve_finish(struct eve *eve)
{
    if (eve->held.length > 0 || eve->held.is_short)
        release_held(eve);
}

json_t *eve_tally(const struct eve *eve)
{
    return tally_report(eve->tally);
}

bool eve_close(struct eve *eve, char error[HOST_ERROR_SIZE])
{
    bool all_written = log_file_close(&eve->fast_log, error);
    all_written &= log_file_close(&eve->records, error);
    text_free(&eve->held);
    tally_close(eve->tally);
    free(eve);
    return all_written;
}
