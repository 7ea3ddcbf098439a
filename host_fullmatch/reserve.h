/* A store of work for what costs far more than its size, which fills with the packets' time. So
 * rare cases get all that they need, and a flood of them gets a small share of a core. */
#ifndef WEIR_HOST_RESERVE_H
#define WEIR_HOST_RESERVE_H

#include <stdint.h>

struct reserve_terms {
    uint64_t size;
    uint64_t nanoseconds_for_a_unit;
};

/* Zeroed, it is full. */
struct reserve {
    uint64_t drawn;
    uint64_t filled_at;
};

static inline uint64_t reserve_left(struct reserve *reserve, struct reserve_terms terms,
                                    uint64_t now)
{
    uint64_t earned =
        now > reserve->filled_at ? (now - reserve->filled_at) / terms.nanoseconds_for_a_unit : 0;

    reserve->drawn -= earned < reserve->drawn ? earned : reserve->drawn;
    reserve->filled_at = now;
    return terms.size - reserve->drawn;
}

/* No more than is left. */
static inline void reserve_draw(struct reserve *reserve, uint64_t units)
{
    reserve->drawn += units;
}

#endif
