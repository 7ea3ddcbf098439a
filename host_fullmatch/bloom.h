/* A filter for many literals, which reads one word for each position. The first `width` bytes, the
 * key, choose the word and a bit of its first byte. Each of the next three chooses a bit of another
 * byte, where a literal that has ended sets all. */
#ifndef WEIR_HOST_BLOOM_H
#define WEIR_HOST_BLOOM_H

#include <rte_byteorder.h>
#include <string.h>

#include "host_fullmatch/sifting.h"

#define BYTES_AFTER_A_KEY 3u
#define LONGEST_STRIDE 2u

struct bloom {
    uint32_t *words;
    uint8_t width;  /* 1 to 3. */
    uint8_t order;  /* There are 2^order words. */
    uint8_t stride; /* From one position to the next. */
};

#define KEY_CASE_BITS UINT32_C(0x20202020)
#define KEY_MULTIPLIER UINT32_C(0x9e3779b1)

/* The same in upper and lower case, and for some other pairs of bytes. */
static inline uint32_t four_bytes_at(const uint8_t *bytes)
{
    uint32_t four;
    memcpy(&four, bytes, sizeof four);
    four = rte_le_to_cpu_32(four);
    return four | (four >> 1 & KEY_CASE_BITS);
}

/* Eight times the key's word, plus its bit. */
static inline uint32_t bloom_hash(const struct bloom *bloom, const uint8_t *bytes)
{
    uint32_t key = four_bytes_at(bytes) & ~(UINT32_MAX << 8 * bloom->width);
    return key * KEY_MULTIPLIER >> (32 - 3 - bloom->order);
}

static inline uint32_t bloom_word(const struct bloom *bloom, const uint8_t *bytes)
{
    return bloom_hash(bloom, bytes) / 8;
}

/* Four bytes can be read, and `length` is at least the width. */
void bloom_add(struct bloom *bloom, const uint8_t *text, uint32_t length);

/* Tries every stride-th of the first `span` positions. Returns how many it has listed. */
uint32_t bloom_sift(const struct bloom *bloom, const uint8_t *bytes, uint32_t span, uint16_t *hits);

/* The same without vector instructions. */
uint32_t bloom_sift_plainly(const struct bloom *bloom, const uint8_t *bytes, uint32_t span,
                            uint16_t *hits);

#endif
