#include "host_fullmatch/sieve.h"

#ifdef __x86_64__
#include <immintrin.h>

__attribute__((target("avx2"))) static uint64_t
sift_by_eights(const struct sieve *sieve, const uint8_t *bytes, uint32_t positions)
{
    const __m256i overlapping = _mm256_setr_epi8(0, 1, 2, 3, 1, 2, 3, 4, 2, 3, 4, 5, 3, 4, 5, 6, 4,
                                                 5, 6, 7, 5, 6, 7, 8, 6, 7, 8, 9, 7, 8, 9, 10);
    const __m128i up = _mm_cvtsi32_si128(32 - 8 * sieve->width);
    const __m128i down = _mm_cvtsi32_si128(32 - sieve->order);
    uint64_t hits = 0;
    for (uint32_t at = 0; at < positions; at += 8) {
        __m256i text = _mm256_broadcastsi128_si256(_mm_loadu_si128((const void *)(bytes + at)));
        __m256i keys = _mm256_shuffle_epi8(text, overlapping) | _mm256_set1_epi32(KEY_CASE_BITS);
        __m256i hashes = _mm256_mullo_epi32(keys, _mm256_set1_epi32((int)KEY_MULTIPLIER));
        __m256i places = _mm256_srl_epi32(_mm256_sll_epi32(hashes, up), down);
        __m256i words = _mm256_i32gather_epi32((const int *)sieve->words, places, 4);
        __m256i second_bits = _mm256_srli_epi32(hashes, 22) & _mm256_set1_epi32(31);
        __m256i both = _mm256_srlv_epi32(words, _mm256_srli_epi32(hashes, 27)) &
                       _mm256_srlv_epi32(words, second_bits);
        hits |= (uint64_t)_mm256_movemask_ps((__m256)_mm256_slli_epi32(both, 31)) << at;
    }
    return hits & UINT64_MAX >> (SIFTED_POSITIONS - positions);
}
#endif

uint64_t sieve_sift_plainly(const struct sieve *sieve, const uint8_t *bytes, uint32_t positions)
{
    uint64_t hits = 0;
    for (uint32_t at = positions; at-- > 0;) {
        uint32_t key = key_at(bytes + at);
        hits = 2 * hits + !(sieve_bits(key) & ~sieve->words[sieve_word(sieve, key)]);
    }
    return hits;
}

uint64_t sieve_sift(const struct sieve *sieve, const uint8_t *bytes, uint32_t positions)
{
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx2"))
        return sift_by_eights(sieve, bytes, positions);
#endif
    return sieve_sift_plainly(sieve, bytes, positions);
}
