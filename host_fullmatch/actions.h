/* Acts on the rules that matched: what they remember, their classes and their alerts. */
#ifndef WEIR_HOST_ACTIONS_H
#define WEIR_HOST_ACTIONS_H

#include "host_fullmatch/inspection.h"

/* Makes the rule's changes of state at once. The rest waits, so that a `pass` which is found later
 * in the suspect's bytes still silences the rules that follow it. `transaction` may be NULL. */
void actions_add(struct inspector *inspector, const struct db_rule *rule,
                 struct transaction *transaction);

/* Stops waiting if an alert needs this transaction, which is about to go. */
void actions_release(struct inspector *inspector, const struct transaction *transaction);

/* Stops waiting, leaves the outcome in the suspect's header, and lets the alerts go. */
void actions_finish(struct inspector *inspector);

#endif
