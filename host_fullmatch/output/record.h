/* An alert as a JSON record of Suricata's EVE format. Text from rules and protocols goes through
 * Jansson. Numbers and addresses need no escapes, and are written directly, which is much faster.
 */
#ifndef WEIR_OUTPUT_RECORD_H
#define WEIR_OUTPUT_RECORD_H

#include "host_fullmatch/output/alert.h"

/* The part that is the same for all alerts of a rule. */
void record_add_rule(struct text *text, const struct db_image *db,
                     const struct db_signature *signature);

/* Leaves the record open for more members. It holds no line break. */
void record_open(struct text *text, const struct alert *alert, const struct text *rule);

/* Ends the record, and its line, with what became of the packet. */
void record_close(struct text *text, const char *verdict);

#endif
