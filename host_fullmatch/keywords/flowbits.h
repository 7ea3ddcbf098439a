/* flowbits. */
#ifndef WEIR_HOST_KEYWORDS_FLOWBITS_H
#define WEIR_HOST_KEYWORDS_FLOWBITS_H

#include "host_fullmatch/database.h"
#include "host_fullmatch/flows.h"

/* `flow` is NULL for one that has no state yet. */
bool flowbits_hold(const struct db_image *db, struct weir_span tests, const struct flow *flow);

/* False when memory is out. */
bool flowbits_change(const struct db_image *db, struct weir_span changes, struct flow *flow);

/* The gates that the flow's flowbits open for these rules. */
uint32_t flowbits_gates(const struct db_image *db, const struct flow *flow);

#endif
