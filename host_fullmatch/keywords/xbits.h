/* xbits and hostbits. */
#ifndef WEIR_HOST_KEYWORDS_XBITS_H
#define WEIR_HOST_KEYWORDS_XBITS_H

#include "host_fullmatch/database.h"
#include "host_fullmatch/keywords/tallies.h"

bool xbits_hold(struct tallies *xbits, const struct db_image *db, struct weir_span tests,
                const struct suspect *suspect);

void xbits_change(struct tallies *xbits, const struct db_image *db, struct weir_span changes,
                  const struct suspect *suspect);

#endif
