/* What the two filters have in common. Each lists the positions at which a literal may begin. */
#ifndef WEIR_HOST_SIFTING_H
#define WEIR_HOST_SIFTING_H

#include <stdint.h>

/* The most bytes for one call, and how far beyond them it may read. */
#define SIFTED_BYTES 1024u
#define SIFTED_EXCESS 40u

/* Lists `first + stride * i` for each bit i that is set, and returns the list's new end. */
static inline uint16_t *list_hits(uint16_t *end, uint64_t bits, uint32_t first, uint32_t stride)
{
    for (; bits; bits &= bits - 1)
        *end++ = first + stride * __builtin_ctzll(bits);
    return end;
}

/* Takes from the list's end the positions that a last vector found beyond the span. */
static inline uint32_t count_hits(const uint16_t *hits, const uint16_t *end, uint32_t span)
{
    while (end > hits && end[-1] >= span)
        end--;
    return end - hits;
}

#endif
