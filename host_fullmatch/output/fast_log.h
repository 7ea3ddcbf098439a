/* An alert as a line of Suricata's fast.log. */
#ifndef WEIR_OUTPUT_FAST_LOG_H
#define WEIR_OUTPUT_FAST_LOG_H

#include "host_fullmatch/output/alert.h"

/* The part that is the same for all alerts of a rule. */
void fast_log_add_rule(struct text *text, const struct db_image *db,
                       const struct db_signature *signature);

void fast_log_add_line(struct text *text, const struct alert *alert, const struct text *rule);

#endif
