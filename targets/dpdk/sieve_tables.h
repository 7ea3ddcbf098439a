/* What the parts of a sieve share.
 *
 * A window is the 8 bytes that end at some place, case folded, as a little-endian number. A literal
 * is looked up by its key: its last 6, 4 or 2 bytes, as many as it has.
 */
#ifndef WEIR_DPDK_SIEVE_TABLES_H
#define WEIR_DPDK_SIEVE_TABLES_H

#include "targets/dpdk/sieve.h"

#define SIEVE_KEY_BITS 16
#define SIEVE_BLOCK 64u

enum sieve_key {
    SIEVE_LONG,
    SIEVE_SHORT,
    SIEVE_TINY,
    SIEVE_KEYS
};

#define SIEVE_KEY_BYTES(key) (6u - 2 * (key))

struct sieve_slot {
    uint64_t text; /* The literal's bytes alone, as a number. */
    uint16_t state;
    uint8_t length; /* 0 in an empty slot. */
};

struct sieve {
    const uint16_t *transitions;
    struct sieve *next;
    uint32_t direction; /* The fact of the packets that it is for, or 0 for all. */
    uint32_t slot_mask;
    bool has_zeros; /* As a literal. */
    /* Its first step is one of these. */
    struct sieve_pairs *pairs;
    struct sieve_planes *planes;
    uint32_t keys[(1u << SIEVE_KEY_BITS) / 32]; /* A bit for each hashed key. */
    struct sieve_slot slots[];                  /* Probed linearly; longer literals come first. */
};

/* What a first step makes of a piece. Both arrays have room for its writing past their ends. */
struct sieve_work {
    /* The piece, case folded, from SIEVE_BLOCK on. The window before it is filled in already. */
    _Alignas(64) uint8_t text[WEIR_PIECE + 3 * SIEVE_BLOCK];
    /* Each is an index where some literal may end, with SIEVE_MAY_END for their keys. */
    uint16_t places[WEIR_PIECE + SIEVE_BLOCK];
};

#define SIEVE_INDEX_BITS 13
#define SIEVE_MAY_END(key) (1u << (SIEVE_INDEX_BITS + (key)))

/* The literals of a sieve, longest first. */
struct sieve_literals {
    const struct nic_literal **each;
    uint32_t count;
};

/* What a sieve is for. */
struct sieve_purpose {
    const struct nic_image *tables;
    uint32_t lacks;    /* The facts that none of its packets has. */
    bool is_selective; /* If not, every literal counts as relevant everywhere. */
};

static inline uint64_t sieve_window_of(const struct nic_literal *literal)
{
    return (uint64_t)literal->last_bytes << 32 | literal->first_bytes;
}

static inline enum sieve_key sieve_key_of(const struct nic_literal *literal)
{
    return (literal->length < SIEVE_KEY_BYTES(SIEVE_LONG)) +
           (literal->length < SIEVE_KEY_BYTES(SIEVE_SHORT));
}

static inline uint64_t sieve_last_bytes(uint64_t window, uint32_t count)
{
    return window >> (64 - 8 * count);
}

static inline uint32_t sieve_hash_key(uint64_t window, enum sieve_key key)
{
    return (sieve_last_bytes(window, SIEVE_KEY_BYTES(key)) + key) * UINT64_C(0x9e3779b97f4a7c15) >>
           (64 - SIEVE_KEY_BITS);
}

/* Of a bit for each zero in a block, those that end a window of zeros. Padding is common, and many
 * literals end much like it. */
static inline uint64_t sieve_zero_windows(uint64_t zeros, uint64_t *zeros_before)
{
    uint64_t run = zeros;

    run &= run << 1;
    run &= run << 2;
    run &= run << 4;
    if (*zeros_before >> 56 == 0xff)
        run |= zeros & ~(zeros + 1);
    *zeros_before = zeros;
    return run;
}

#endif
