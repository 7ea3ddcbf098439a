/* dsize, stream_size, and the keywords for IP, TCP and ICMP headers. */
#ifndef WEIR_HOST_KEYWORDS_FIELDS_H
#define WEIR_HOST_KEYWORDS_FIELDS_H

#include "host_fullmatch/database.h"
#include "host_fullmatch/suspect.h"

#define FIELD_ABSENT (-1)

/* The value of a DB_FIELD_* other than EITHER_SIZE, or FIELD_ABSENT. */
int64_t field_value(const struct suspect *suspect, uint32_t field);

bool fields_hold(const struct db_image *db, struct weir_span tests, const struct suspect *suspect);

#endif
