/* A capture may be replayed faster than it was made, but no packet may overtake its cause: an
 * endpoint answers only what the card has let through. That holds only inline. A tap sees an answer
 * while the card may still be busy with its cause, which the double leaves out. */
#ifndef WEIR_DOUBLE_CAUSALITY_H
#define WEIR_DOUBLE_CAUSALITY_H

#include <stdbool.h>

#include "p4src/dpi_headers.h"

/* Whether the two may be in the card and the host at the same time. */
bool may_overtake(const struct weir_dpi_request *later, const struct weir_dpi_request *earlier);

#endif
