/* Writes alerts to eve.json and fast.log, and counts them for each rule. A record says what became
 * of its packet, so it is held back until all the rules have seen that packet. */
#ifndef WEIR_HOST_EVE_H
#define WEIR_HOST_EVE_H

#include "host_fullmatch/output/alert_counts.h"
#include "host_fullmatch/output/log_file.h"

/* What the workers share. */
struct logs {
    struct log_file *records;
    struct log_file *fast_log;
};

struct eve;

/* The logs need not be open yet. NULL when memory is out. */
struct eve *eve_open(const struct host_group_config *config, uint32_t worker, struct logs *logs);

/* Comes before a suspect's alerts. The suspect and the window must last until `eve_finish`. */
void eve_begin(struct eve *eve, const struct suspect *suspect, struct window window);

/* Takes an alert that is filled in up to `is_denied`, and counts it in `counts`. */
void eve_alert(struct eve *eve, const struct db_rule *rule, struct alert *alert,
               struct alert_counts *counts);

/* The suspect's header now holds all its matches, and the policy has judged them. */
void eve_finish(struct eve *eve, bool is_denied);

/* Writes the lines that wait for a full batch. */
void eve_flush(struct eve *eve);

/* Takes NULL. */
void eve_close(struct eve *eve);

#endif
