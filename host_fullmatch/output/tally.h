/* The rules that have alerted: how often, and the text that all their alerts share. */
#ifndef WEIR_OUTPUT_TALLY_H
#define WEIR_OUTPUT_TALLY_H

#include "host_fullmatch/output/alert.h"

struct tallied {
    uint64_t count;
    const struct db_signature *signature;
    struct text for_record;
    struct text for_fast_log;
};

struct tally;

/* NULL when memory is out. */
struct tally *tally_open(const struct db_image *db);

/* Takes NULL. */
void tally_close(struct tally *tally);

const struct tallied *tally_count(struct tally *tally, const struct db_signature *signature);

/* A new array, with the most frequent first. */
json_t *tally_report(const struct tally *tally);

#endif
