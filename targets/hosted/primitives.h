/* The memory and hash primitives of every platform that has a C library. */
#ifndef WEIR_HOSTED_PRIMITIVES_H
#define WEIR_HOSTED_PRIMITIVES_H

#include <stdint.h>
#include <string.h>

#include "microc/flow_key.h"

#define WEIR_MEM
#define WEIR_LOCAL
#define WEIR_RARELY(condition) __builtin_expect(condition, 0)

#define weir_copy memcpy
#define weir_differ(a, b, length) (memcmp(a, b, length) != 0)
#define weir_zero(to, length) memset(to, 0, length)

/* NH, the hash inside UMAC: without the secret, any two keys collide with a chance of 2^-32.
 * The multiplication then spreads that sum over the bits that pick a bucket. */
static __inline__ uint32_t weir_hash(const uint32_t *words, const uint32_t *secret)
{
    uint64_t multiplier = (uint64_t)secret[WEIR_KEY_WORDS] << 32 | secret[WEIR_KEY_WORDS + 1] | 1;
    uint64_t sum = 0;
    int i;

    for (i = 0; i < WEIR_KEY_WORDS; i += 2)
        sum += (uint64_t)(words[i] + secret[i]) * (words[i + 1] + secret[i + 1]);
    return (uint32_t)((sum ^ sum >> 32) * multiplier >> 32);
}

#endif
