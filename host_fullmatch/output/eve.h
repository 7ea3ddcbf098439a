/* Writes alerts to eve.json and fast.log, and counts them for each rule. A record says what became
 * of its packet, so it is held back until all the rules have seen that packet. */
#ifndef WEIR_HOST_EVE_H
#define WEIR_HOST_EVE_H

#include "host_fullmatch/database.h"
#include "host_fullmatch/window.h"

struct eve;
struct transaction;

struct eve *eve_open(const struct db_image *db, const struct host_config *config,
                     char error[HOST_ERROR_SIZE]);

/* Comes before a suspect's alerts. The suspect and the window must last until `eve_finish`. */
void eve_begin(struct eve *eve, const struct suspect *suspect, struct window window);

/* `transaction` is NULL for a raw rule. */
void eve_alert(struct eve *eve, const struct db_rule *rule, const struct suspect *suspect,
               struct transaction *transaction);

/* The suspect's header now holds all its matches. */
void eve_finish(struct eve *eve);

/* A new array with the rules that alerted, the most frequent first. */
json_t *eve_tally(const struct eve *eve);

/* Returns false, with one line in `error`, if some alerts could not be written. */
bool eve_close(struct eve *eve, char error[HOST_ERROR_SIZE]);

#endif
