#include "host_fullmatch/output/tally.h"

#include <stdlib.h>

#include "host_fullmatch/output/fast_log.h"
#include "host_fullmatch/output/record.h"

struct tally {
    const struct db_image *db;
    uint32_t *places; /* For each signature: 0, or one more than its index in `rules`. */
    uint32_t count;
    struct tallied rules[]; /* In the order of their first alerts, so that few pages are used. */
};

struct tally *tally_open(const struct db_image *db)
{
    struct tally *tally = calloc(1, sizeof *tally + db->signature_count * sizeof *tally->rules);
    if (!tally)
        return NULL;
    tally->db = db;
    tally->places = calloc((size_t)db->signature_count + 1, sizeof *tally->places);
    if (!tally->places) {
        free(tally);
        return NULL;
    }
    return tally;
}

void tally_close(struct tally *tally)
{
    if (!tally)
        return;
    for (uint32_t i = 0; i < tally->count; i++) {
        text_free(&tally->rules[i].for_record);
        text_free(&tally->rules[i].for_fast_log);
    }
    free(tally->places);
    free(tally);
}

const struct tallied *tally_count(struct tally *tally, const struct db_signature *signature)
{
    uint32_t *place = &tally->places[signature - tally->db->signature];
    if (*place == 0)
        *place = ++tally->count;
    struct tallied *rule = &tally->rules[*place - 1];
    if (rule->count++ == 0) {
        rule->signature = signature;
        record_add_rule(&rule->for_record, tally->db, signature);
        fast_log_add_rule(&rule->for_fast_log, tally->db, signature);
    }
    return rule;
}

static int by_falling_count(const void *left, const void *right)
{
    const struct tallied *a = left;
    const struct tallied *b = right;
    if (a->count != b->count)
        return a->count > b->count ? -1 : 1;
    return (a->signature->sid > b->signature->sid) - (a->signature->sid < b->signature->sid);
}

json_t *tally_report(const struct tally *tally)
{
    struct tallied *rules = calloc((size_t)tally->count + 1, sizeof *rules);
    if (!rules)
        return NULL;
    memcpy(rules, tally->rules, tally->count * sizeof *rules);
    qsort(rules, tally->count, sizeof *rules, by_falling_count);

    json_t *rows = json_array();
    for (uint32_t i = 0; i < tally->count; i++) {
        const struct db_signature *signature = rules[i].signature;
        json_t *row = json_object();
        json_object_set_new(row, "gid", json_integer(signature->gid));
        json_object_set_new(row, "sid", json_integer(signature->sid));
        json_object_set_new(row, "signature", rule_text(tally->db, signature->message));
        json_object_set_new(row, "count", json_integer(rules[i].count));
        json_array_append_new(rows, row);
    }
    free(rules);
    return rows;
}
