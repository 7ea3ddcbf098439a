/* Tells at which positions of some bytes a key may begin: a Bloom filter with one word for each
 * position. The key's first `width` bytes choose the word, and all four choose three bits in it. */
#ifndef WEIR_HOST_BLOOM_H
#define WEIR_HOST_BLOOM_H

#include <rte_byteorder.h>
#include <stdint.h>
#include <string.h>

#define KEY_BYTES 4u

/* The most positions for one call. */
#define SIFTED_POSITIONS 64u
#define LONGEST_STRIDE 2u

/* A call may read this much beyond its positions. */
#define SIFTED_EXCESS 24u
#define MOST_SIFTED_BYTES (SIFTED_POSITIONS * LONGEST_STRIDE + SIFTED_EXCESS)

struct bloom {
    uint32_t *words;
    uint8_t width;  /* 1 to 3. */
    uint8_t order;  /* There are 2^order words, and it is 1 to 8 * width. */
    uint8_t stride; /* From one position to the next. */
};

#define KEY_CASE_BITS UINT32_C(0x20202020)
#define KEY_MULTIPLIER UINT32_C(0x9e3779b1)

/* The same in upper and lower case, and for some other pairs of bytes. */
static inline uint32_t key_at(const uint8_t *bytes)
{
    uint32_t key;
    memcpy(&key, bytes, sizeof key);
    key = rte_le_to_cpu_32(key);
    return key | (key >> 1 & KEY_CASE_BITS);
}

/* The low bytes of a product depend on the low bytes of the key alone. */
static inline uint32_t bloom_word(const struct bloom *bloom, uint32_t key)
{
    return key * KEY_MULTIPLIER << (32 - 8 * bloom->width) >> (32 - bloom->order);
}

static inline uint32_t bloom_bits(uint32_t key)
{
    uint32_t hash = key * KEY_MULTIPLIER;
    return UINT32_C(1) << (hash >> 27) | UINT32_C(1) << (hash >> 22 & 31) |
           UINT32_C(1) << (hash >> 4 & 31);
}

/* A bit for each of the first `positions` at which a key may begin. */
uint64_t bloom_sift(const struct bloom *bloom, const uint8_t *bytes, uint32_t positions);

/* The same without vector instructions. */
uint64_t bloom_sift_plainly(const struct bloom *bloom, const uint8_t *bytes, uint32_t positions);

#endif
