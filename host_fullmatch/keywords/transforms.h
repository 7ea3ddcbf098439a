/* The transforms of a buffer. */
#ifndef WEIR_HOST_KEYWORDS_TRANSFORMS_H
#define WEIR_HOST_KEYWORDS_TRANSFORMS_H

#include "host_fullmatch/regexes.h"

/* How much memory `transforms_apply` needs for an input of this length. */
size_t transforms_room(struct weir_span transforms, size_t length);

/* Works in place, and returns the new length. */
size_t transforms_apply(const struct db_image *db, struct regexes *regexes,
                        struct weir_span transforms, uint8_t *bytes, size_t length);

#endif
