/* Writes alerts in Suricata's EVE format, and counts them for each rule. */
#ifndef WEIR_HOST_EVE_H
#define WEIR_HOST_EVE_H

#include "host_fullmatch/database.h"
#include "host_fullmatch/suspect.h"

struct eve;
struct transaction;

struct eve *eve_open(const struct db_image *db, const struct host_config *config,
                     char error[HOST_ERROR_SIZE]);

void eve_alert(struct eve *eve, const struct db_signature *signature,
               const struct suspect *suspect, struct transaction *transaction);

/* A new array with the rules that alerted, the most frequent first. */
json_t *eve_tally(const struct eve *eve);

/* Returns false, with one line in `error`, if some alerts could not be written. */
bool eve_close(struct eve *eve, char error[HOST_ERROR_SIZE]);

#endif
