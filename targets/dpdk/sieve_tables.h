/* What a sieve's maker and its scan share.
 *
 * A window is the 8 bytes that end at some place, case folded, as a little-endian number. A literal
 * is in one of 8 buckets, and is looked up by as many of its last bytes as that bucket's key has.
 */
#ifndef WEIR_DPDK_SIEVE_TABLES_H
#define WEIR_DPDK_SIEVE_TABLES_H

#include "targets/dpdk/sieve.h"

#define SIEVE_BUCKETS 8
#define SIEVE_PAIR_BITS 12
#define SIEVE_PAIR_FACTOR 40503u
#define SIEVE_KEY_BITS 17

/* Longest first, so that the first literal found at a place is the one that implies the others. */
static const uint8_t SIEVE_KEY_BYTES[SIEVE_BUCKETS] = {8, 8, 8, 6, 6, 4, 4, 2};
static const uint8_t SIEVE_SAME_KEY[SIEVE_BUCKETS] = {0x07, 0x07, 0x07, 0x18,
                                                      0x18, 0x60, 0x60, 0x80};

struct sieve_slot {
    uint64_t text; /* The literal's bytes alone, as a number. */
    uint16_t state;
    uint8_t length; /* 0 in an empty slot. */
    uint8_t key_bytes;
};

struct sieve {
    const uint16_t *transitions;
    struct sieve *next;
    bool has_zeros; /* As a literal. */
    uint32_t slot_mask;
    /* For a pair of bytes, byte N has the buckets in which no literal can end N bytes later. */
    _Alignas(64) uint64_t excluded[1u << SIEVE_PAIR_BITS];
    uint32_t keys[(1u << SIEVE_KEY_BITS) / 32]; /* A bit for each hashed key. */
    struct sieve_slot slots[];                  /* Probed linearly; longer literals come first. */
};

static inline uint64_t sieve_last_bytes(uint64_t window, uint32_t count)
{
    return window >> (64 - 8 * count);
}

static inline uint32_t sieve_hash_key(uint64_t window, uint32_t bucket)
{
    return sieve_last_bytes(window, SIEVE_KEY_BYTES[bucket]) * UINT64_C(0x9e3779b97f4a7c15) >>
           (64 - SIEVE_KEY_BITS);
}

#endif
