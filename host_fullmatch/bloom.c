#include "host_fullmatch/bloom.h"

#ifdef __x86_64__
#include <immintrin.h>

#define LANES 8u
#define AVX2 __attribute__((target("avx2")))

/* The gather instruction is slower than this on AMD, and on Intel with recent microcode. */
AVX2 static __m256i gather(const uint32_t *words, const uint32_t *places)
{
#define PAIR(i)                                                  \
    _mm256_blend_epi32(_mm256_set1_epi32((int)words[places[i]]), \
                       _mm256_set1_epi32((int)words[places[(i) + 1]]), 0xaa)
    return _mm256_blend_epi32(_mm256_blend_epi32(PAIR(0), PAIR(2), 0xcc),
                              _mm256_blend_epi32(PAIR(4), PAIR(6), 0xcc), 0xf0);
#undef PAIR
}

AVX2 static __m256i hash_keys(const uint8_t *bytes)
{
    const __m256i overlapping = _mm256_setr_epi8(0, 1, 2, 3, 1, 2, 3, 4, 2, 3, 4, 5, 3, 4, 5, 6, 4,
                                                 5, 6, 7, 5, 6, 7, 8, 6, 7, 8, 9, 7, 8, 9, 10);
    __m256i text = _mm256_broadcastsi128_si256(_mm_loadu_si128((const void *)bytes));
    __m256i keys = _mm256_shuffle_epi8(text, overlapping);
    keys |= _mm256_srli_epi32(keys, 1) & _mm256_set1_epi32(KEY_CASE_BITS);
    return _mm256_mullo_epi32(keys, _mm256_set1_epi32((int)KEY_MULTIPLIER));
}

AVX2 static uint64_t sift_widely(const struct bloom *bloom, const uint8_t *bytes,
                                 uint32_t positions)
{
    const __m256i up = _mm256_set1_epi32(32 - 8 * bloom->width);
    const __m256i down = _mm256_set1_epi32(32 - bloom->order);
    __m256i hashes[SIFTED_POSITIONS / LANES];
    uint32_t places[SIFTED_POSITIONS];
    for (uint32_t at = 0; at < positions; at += LANES) {
        __m256i hash = hashes[at / LANES] = hash_keys(bytes + at);
        _mm256_storeu_si256((void *)(places + at),
                            _mm256_srlv_epi32(_mm256_sllv_epi32(hash, up), down));
    }
    uint64_t hits = 0;
    for (uint32_t at = 0; at < positions; at += LANES) {
        __m256i hash = hashes[at / LANES];
        __m256i words = gather(bloom->words, places + at);
        __m256i both =
            _mm256_srlv_epi32(words, _mm256_srli_epi32(hash, 27)) &
            _mm256_srlv_epi32(words, _mm256_srli_epi32(hash, 22) & _mm256_set1_epi32(31));
        hits |= (uint64_t)_mm256_movemask_ps((__m256)_mm256_slli_epi32(both, 31)) << at;
    }
    return hits & UINT64_MAX >> (SIFTED_POSITIONS - positions);
}
#endif

uint64_t bloom_sift_plainly(const struct bloom *bloom, const uint8_t *bytes, uint32_t positions)
{
    uint64_t hits = 0;
    for (uint32_t at = positions; at-- > 0;) {
        uint32_t key = key_at(bytes + at);
        hits = 2 * hits + !(bloom_bits(key) & ~bloom->words[bloom_word(bloom, key)]);
    }
    return hits;
}

uint64_t bloom_sift(const struct bloom *bloom, const uint8_t *bytes, uint32_t positions)
{
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx2"))
        return sift_widely(bloom, bytes, positions);
#endif
    return bloom_sift_plainly(bloom, bytes, positions);
}
