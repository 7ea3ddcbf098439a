#include "host_fullmatch/nibbles.h"

#include "host_fullmatch/pattern.h"

void nibbles_add(struct nibbles *nibbles, uint32_t number, const uint8_t *text, uint32_t length,
                 bool nocase)
{
    const struct pattern pattern = {text, length, nocase};
    const uint8_t bit = 1u << number % 8;
    for (uint32_t i = 0; i < NIBBLED_BYTES; i++) {
        if (i < length) {
            nibbles->low[i][text[i] % 16] |= bit;
            nibbles->high[i][text[i] / 16] |= bit;
            nibbles->high[i][(text[i] ^ pattern_case_bit(&pattern, i)) / 16] |= bit;
            continue;
        }
        for (uint32_t any = 0; any < 16; any++) {
            nibbles->low[i][any] |= bit;
            nibbles->high[i][any] |= bit;
        }
    }
}

#ifdef __x86_64__
#include <immintrin.h>

#define AVX2 __attribute__((target("avx2")))

AVX2 static __m256i look_up(const uint8_t table[16], __m256i places)
{
    return _mm256_shuffle_epi8(_mm256_broadcastsi128_si256(_mm_loadu_si128((const void *)table)),
                               places & _mm256_set1_epi8(15));
}

AVX2 static uint32_t sift_widely(const struct nibbles *restrict nibbles, uint8_t wanted,
                                 const uint8_t *bytes, uint32_t span, uint16_t *restrict hits)
{
    uint16_t *end = hits;
    for (uint32_t at = 0; at < span; at += sizeof(__m256i)) {
        __m256i bits = _mm256_set1_epi8((char)wanted);
#pragma GCC unroll 4
        for (uint32_t i = 0; i < NIBBLED_BYTES; i++) {
            __m256i text = _mm256_loadu_si256((const void *)(bytes + at + i));
            bits &= look_up(nibbles->low[i], text) &
                    look_up(nibbles->high[i], _mm256_srli_epi16(text, 4));
        }
        uint32_t none = _mm256_movemask_epi8(_mm256_cmpeq_epi8(bits, _mm256_setzero_si256()));
        end = list_hits(end, ~none, at, 1);
    }
    return count_hits(hits, end, span);
}
#endif

uint32_t nibbles_sift_plainly(const struct nibbles *nibbles, uint8_t wanted, const uint8_t *bytes,
                              uint32_t span, uint16_t *hits)
{
    uint32_t count = 0;
    for (uint32_t at = 0; at < span; at++) {
        uint8_t bits = wanted;
        for (uint32_t i = 0; i < NIBBLED_BYTES; i++)
            bits &= nibbles->low[i][bytes[at + i] % 16] & nibbles->high[i][bytes[at + i] / 16];
        hits[count] = at;
        count += bits != 0;
    }
    return count;
}

uint32_t nibbles_sift(const struct nibbles *nibbles, uint8_t wanted, const uint8_t *bytes,
                      uint32_t span, uint16_t *hits)
{
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx2"))
        return sift_widely(nibbles, wanted, bytes, span, hits);
#endif
    return nibbles_sift_plainly(nibbles, wanted, bytes, span, hits);
}
