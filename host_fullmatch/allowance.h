/* The bounded kinds of a host's memory. Each name is a key of "pools" in stats.json. */
#ifndef WEIR_HOST_ALLOWANCE_H
#define WEIR_HOST_ALLOWANCE_H

#include <stdbool.h>
#include <stddef.h>

#define HOST_ALLOWANCES(X)                                   \
    X(parsers)   /* Unfinished messages. */                  \
    X(fragments) /* And the frames held for them inline. */  \
    X(parked)    /* Suspects that wait for a fetch. */       \
    X(leads)     /* Rules that a message may still match. */ \
    X(spent)     /* Occurrences that have had their alert. */

/* In bytes. */
struct allowance {
    size_t used;
    size_t peak;
    size_t size;
};

struct allowances {
#define DECLARE(name) struct allowance name;
    HOST_ALLOWANCES(DECLARE)
#undef DECLARE
};

/* Whether a piece may grow from `before` to `after`. */
static inline bool allowance_admits(const struct allowance *allowance, size_t before, size_t after)
{
    return allowance->used - before + after <= allowance->size;
}

static inline void allowance_change(struct allowance *allowance, size_t before, size_t after)
{
    allowance->used += after - before;
    if (allowance->used > allowance->peak)
        allowance->peak = allowance->used;
}

#endif
