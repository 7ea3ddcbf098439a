/* How often each four bytes are in the rules' contents, which are the only sample of traffic at
 * hand. */
#ifndef WEIR_HOST_CENSUS_H
#define WEIR_HOST_CENSUS_H

#include "host_fullmatch/database.h"

#define COUNTED_BYTES 4u

struct census;

/* To be freed with `free`. NULL when memory is out. */
struct census *census_take(const struct db_image *db);

/* At least 1, and greater for bytes that are likely to be more common. */
uint32_t census_cost(const struct census *census, const uint8_t bytes[COUNTED_BYTES]);

#endif
