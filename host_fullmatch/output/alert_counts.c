#include "host_fullmatch/output/alert_counts.h"

#include <stdio.h>
#include <stdlib.h>

#include "host_fullmatch/output/fast_log.h"
#include "host_fullmatch/output/record.h"

struct alert_counts {
    const struct db_image *db;
    uint32_t *places; /* For each signature: 0, or one more than its index in `rules`. */
    uint32_t count;
    struct counted rules[]; /* In the order of their first alerts, so that few pages are used. */
};

struct alert_counts *alert_counts_open(const struct db_image *db)
{
    struct alert_counts *counts =
        calloc(1, sizeof *counts + db->signature_count * sizeof *counts->rules);
    if (!counts)
        return NULL;
    counts->db = db;
    counts->places = calloc((size_t)db->signature_count + 1, sizeof *counts->places);
    if (!counts->places) {
        free(counts);
        return NULL;
    }
    return counts;
}

void alert_counts_close(struct alert_counts *counts)
{
    if (!counts)
        return;
    for (uint32_t i = 0; i < counts->count; i++) {
        text_free(&counts->rules[i].for_record);
        text_free(&counts->rules[i].for_fast_log);
    }
    free(counts->places);
    free(counts);
}

const struct counted *alert_counts_note(struct alert_counts *counts,
                                        const struct db_signature *signature)
{
    uint32_t *place = &counts->places[signature - counts->db->signature];
    if (*place == 0)
        *place = ++counts->count;
    struct counted *rule = &counts->rules[*place - 1];
    if (rule->count++ == 0) {
        rule->signature = signature;
        record_add_rule(&rule->for_record, counts->db, signature);
        fast_log_add_rule(&rule->for_fast_log, counts->db, signature);
    }
    return rule;
}

static json_int_t number_in(const json_t *row, const char *key)
{
    return json_integer_value(json_object_get(row, key));
}

void alert_counts_add_to(json_t *totals, const struct alert_counts *counts)
{
    for (const struct counted *rule = counts->rules; rule < counts->rules + counts->count; rule++) {
        const struct db_signature *signature = rule->signature;
        char key[sizeof "4294967295:4294967295"];
        snprintf(key, sizeof key, "%u:%u", signature->gid, signature->sid);
        json_int_t earlier = number_in(json_object_get(totals, key), "count");
        json_t *row = json_object();
        json_object_set_new(row, "gid", json_integer(signature->gid));
        json_object_set_new(row, "sid", json_integer(signature->sid));
        json_object_set_new(row, "signature", rule_text(counts->db, signature->message));
        json_object_set_new(row, "count", json_integer(earlier + (json_int_t)rule->count));
        json_object_set_new(totals, key, row);
    }
}

struct ranked {
    json_int_t count;
    json_int_t sid;
    json_t *row;
};

static int by_falling_count(const void *left, const void *right)
{
    const struct ranked *a = left;
    const struct ranked *b = right;
    if (a->count != b->count)
        return a->count > b->count ? -1 : 1;
    return (a->sid > b->sid) - (a->sid < b->sid);
}

json_t *alert_counts_rank(json_t *totals)
{
    struct ranked *ranking = calloc(json_object_size(totals) + 1, sizeof *ranking);
    if (!ranking)
        return NULL;
    size_t count = 0;
    for (void *at = json_object_iter(totals); at; at = json_object_iter_next(totals, at)) {
        json_t *row = json_object_iter_value(at);
        ranking[count++] = (struct ranked){number_in(row, "count"), number_in(row, "sid"), row};
    }
    qsort(ranking, count, sizeof *ranking, by_falling_count);

    json_t *rows = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append(rows, ranking[i].row);
    free(ranking);
    return rows;
}
