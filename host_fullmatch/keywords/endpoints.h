/* A rule's addresses and ports. */
#ifndef WEIR_HOST_KEYWORDS_ENDPOINTS_H
#define WEIR_HOST_KEYWORDS_ENDPOINTS_H

#include "host_fullmatch/database.h"
#include "host_fullmatch/suspect.h"

bool endpoints_hold(const struct db_image *db, const struct db_rule *rule,
                    const struct suspect *suspect);

bool endpoints_are_suppressed(const struct db_image *db, struct weir_span suppressions,
                              const struct suspect *suspect);

#endif
