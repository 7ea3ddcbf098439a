/* The rules that have alerted: how often, and the text that all their alerts share. */
#ifndef WEIR_OUTPUT_ALERT_COUNTS_H
#define WEIR_OUTPUT_ALERT_COUNTS_H

#include "host_fullmatch/output/alert.h"

struct counted {
    uint64_t count;
    const struct db_signature *signature;
    struct text for_record;
    struct text for_fast_log;
};

struct alert_counts;

/* NULL when memory is out. */
struct alert_counts *alert_counts_open(const struct db_image *db);

/* Takes NULL. */
void alert_counts_close(struct alert_counts *counts);

const struct counted *alert_counts_note(struct alert_counts *counts,
                                        const struct db_signature *signature);

/* Adds the counts to a JSON object of totals, which outlasts the rules. */
void alert_counts_add_to(json_t *totals, const struct alert_counts *counts);

/* A new array of those totals, with the most frequent first. */
json_t *alert_counts_rank(json_t *totals);

#endif
