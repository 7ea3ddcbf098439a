/* The second filter. A glimpse is the eight bytes around a key, case folded so that none is 0. In a
 * literal's glimpse, 0 stands for a byte that it does not have. */
#ifndef WEIR_HOST_GLIMPSES_H
#define WEIR_HOST_GLIMPSES_H

#include <rte_byteorder.h>
#include <stdint.h>
#include <string.h>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#define GLIMPSED_BEFORE 2u
#define GLIMPSES_AT_ONCE 8u
#define GLIMPSE_CASE_BIT 0x20u
#define EACH_BYTE UINT64_C(0x0101010101010101)

static inline uint64_t glimpse_of_literal(const uint8_t *text, uint32_t length, uint32_t key_at)
{
    uint64_t glimpse = 0;
    for (uint32_t i = 0, at = key_at - GLIMPSED_BEFORE; i < sizeof glimpse; i++, at++)
        if (at < length)
            glimpse |= (uint64_t)(text[at] | GLIMPSE_CASE_BIT) << 8 * i;
    return glimpse;
}

/* Reads at most `before` bytes before the key, and eight from it on. */
static inline uint64_t glimpse_at(const uint8_t *key, uint32_t before)
{
    uint64_t bytes;
    before = before < GLIMPSED_BEFORE ? before : GLIMPSED_BEFORE;
    memcpy(&bytes, key - before, sizeof bytes);
    return rte_le_to_cpu_64(bytes) << 8 * (GLIMPSED_BEFORE - before) | GLIMPSE_CASE_BIT * EACH_BYTE;
}

static inline uint32_t glimpses_match_plainly(const uint64_t glimpses[GLIMPSES_AT_ONCE],
                                              uint64_t seen)
{
    uint32_t matches = 0;
    for (uint32_t i = 0; i < GLIMPSES_AT_ONCE; i++) {
        uint64_t present = (glimpses[i] / GLIMPSE_CASE_BIT & EACH_BYTE) * UINT8_MAX;
        matches |= (uint32_t)((seen & present) == glimpses[i]) << i;
    }
    return matches;
}

/* A bit for each of the literals' glimpses that agrees with the one that was seen. */
static inline uint32_t glimpses_match(const uint64_t glimpses[GLIMPSES_AT_ONCE], uint64_t seen)
{
#ifdef __SSE2__
    const __m128i zero = _mm_setzero_si128(), twice = _mm_set1_epi64x((int64_t)seen);
    __m128i faults[GLIMPSES_AT_ONCE / 2];
    for (size_t i = 0; i < GLIMPSES_AT_ONCE / 2; i++) {
        __m128i pair = _mm_loadu_si128((const void *)(glimpses + 2 * i));
        faults[i] = _mm_sad_epu8(_mm_min_epu8(pair ^ twice, pair), zero);
    }
    __m128i all = _mm_packs_epi32(_mm_packs_epi32(faults[0], faults[1]),
                                  _mm_packs_epi32(faults[2], faults[3]));
    return _mm_movemask_epi8(_mm_packs_epi16(_mm_cmpeq_epi16(all, zero), zero));
#else
    return glimpses_match_plainly(glimpses, seen);
#endif
}

#endif
