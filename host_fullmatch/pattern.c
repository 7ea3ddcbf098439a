/* Three bytes of the pattern sift a vector of positions at a time. */
#include "host_fullmatch/pattern.h"

#include <rte_byteorder.h>
#include <rte_common.h>
#include <string.h>

typedef uint8_t byte_vector __attribute__((vector_size(16)));

/* 0xff in each lane where a match from there would find byte `i` of the pattern. */
static byte_vector agrees(const struct pattern *pattern, size_t i, const uint8_t *text)
{
    byte_vector bytes;
    memcpy(&bytes, text + i, sizeof bytes);
    return (byte_vector)((bytes | pattern_case_bit(pattern, i)) == pattern->bytes[i]);
}

static size_t find_by_sixteens(const struct pattern *pattern, const uint8_t *text, size_t starts)
{
    size_t at = 0;
    for (; at + sizeof(byte_vector) <= starts; at += sizeof(byte_vector)) {
        byte_vector likely = agrees(pattern, 0, text + at) &
                             agrees(pattern, pattern->length / 2, text + at) &
                             agrees(pattern, pattern->length - 1, text + at);
        uint64_t halves[2];
        memcpy(halves, &likely, sizeof halves);
        if (!(halves[0] | halves[1]))
            continue;
        for (size_t half = 0; half < 2; half++) {
            uint64_t lanes = rte_le_to_cpu_64(halves[half]) & UINT64_C(0x0101010101010101);
            for (; lanes; lanes &= lanes - 1) {
                size_t start = at + 8 * half + __builtin_ctzll(lanes) / 8;
                if (pattern_is_at(pattern, text + start))
                    return start;
            }
        }
    }
    while (at < starts && !pattern_is_at(pattern, text + at))
        at++;
    return at;
}

#ifdef __x86_64__
#include <immintrin.h>

#define WIDE_LANES sizeof(__m256i)
#define AVX2 __attribute__((target("avx2")))

AVX2 static __m256i agrees_widely(const uint8_t *text, __m256i case_bit, __m256i wanted)
{
    return _mm256_cmpeq_epi8(_mm256_loadu_si256((const void *)text) | case_bit, wanted);
}

/* Needs a whole vector of starts. It takes two at a time, which overlap where starts run out. */
AVX2 static size_t find_widely(const struct pattern *pattern, const uint8_t *text, size_t starts)
{
    const size_t places[] = {0, pattern->length / 2, pattern->length - 1};
    __m256i case_bits[3], wanted[3];
    for (size_t i = 0; i < 3; i++) {
        case_bits[i] = _mm256_set1_epi8((char)pattern_case_bit(pattern, places[i]));
        wanted[i] = _mm256_set1_epi8((char)pattern->bytes[places[i]]);
    }
    const size_t second = RTE_MIN(starts - WIDE_LANES, WIDE_LANES), step = second + WIDE_LANES;
    for (const uint8_t *from = text, *last = text + starts - step;;) {
        __m256i low, high;
        for (;; from += step) {
            low = high = _mm256_set1_epi8(-1);
            for (size_t i = 0; i < 3; i++) {
                low &= agrees_widely(from + places[i], case_bits[i], wanted[i]);
                high &= agrees_widely(from + second + places[i], case_bits[i], wanted[i]);
            }
            if (_mm256_movemask_epi8(low | high) || from + step > last)
                break;
        }
        uint64_t lanes = (uint32_t)_mm256_movemask_epi8(low) |
                         (uint64_t)(uint32_t)_mm256_movemask_epi8(high) << second;
        for (; lanes; lanes &= lanes - 1)
            if (pattern_is_at(pattern, from + __builtin_ctzll(lanes)))
                return from + __builtin_ctzll(lanes) - text;
        if (from == last)
            return starts;
        from = RTE_MIN(from + step, last);
    }
}
#endif

size_t pattern_find(const struct pattern *pattern, const uint8_t *text, size_t starts)
{
#ifdef __x86_64__
    if (starts >= WIDE_LANES && __builtin_cpu_supports("avx2"))
        return find_widely(pattern, text, starts);
#endif
    return find_by_sixteens(pattern, text, starts);
}
