/* flowint. */
#ifndef WEIR_HOST_KEYWORDS_FLOWINT_H
#define WEIR_HOST_KEYWORDS_FLOWINT_H

#include "host_fullmatch/database.h"
#include "host_fullmatch/flows.h"

/* `flow` is NULL for one that has no state yet. */
bool flowints_hold(const struct db_image *db, struct weir_span tests, const struct flow *flow);

/* False when memory is out. */
bool flowints_change(const struct db_image *db, struct weir_span changes, struct flow *flow);

#endif
