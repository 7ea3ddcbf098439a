/* A hash for tables whose keys a sender chooses. */
#ifndef WEIR_HOSTED_KEYED_HASH_H
#define WEIR_HOSTED_KEYED_HASH_H

#include <stdint.h>

/* NH, the hash inside UMAC: without the secret, any two keys collide with a chance of 2^-32.
 * The multiplication then spreads that sum over the bits that pick a bucket.
 * `count` is even, and the secret has two words more. */
static __inline__ uint32_t keyed_hash(const uint32_t *words, unsigned count, const uint32_t *secret)
{
    uint64_t multiplier = (uint64_t)secret[count] << 32 | secret[count + 1] | 1;
    uint64_t sum = 0;
    unsigned i;

    for (i = 0; i < count; i += 2)
        sum += (uint64_t)(words[i] + secret[i]) * (words[i + 1] + secret[i + 1]);
    return (uint32_t)((sum ^ sum >> 32) * multiplier >> 32);
}

#endif
