/* flowbits. */
#ifndef WEIR_HOST_KEYWORDS_FLOWBITS_H
#define WEIR_HOST_KEYWORDS_FLOWBITS_H

#include "host_fullmatch/database.h"
#include "host_fullmatch/flows.h"

/* `flow` is NULL for one that has no state yet. */
bool flowbits_hold(const struct db_image *db, struct weir_span tests, const struct flow *flow);

/* Also brings the flow's gates up to date. False when memory is out. */
bool flowbits_change(const struct db_image *db, struct weir_span changes, struct flow *flow);

#endif
