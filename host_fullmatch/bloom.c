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

/* Which bytes make up the keys of half a vector. */
AVX2 static __m256i key_bytes(int stride)
{
    return _mm256_broadcastsi128_si256(_mm_add_epi32(
        _mm_set1_epi32(0x03020100),
        _mm_setr_epi32(0, 0x01010101 * stride, 0x02020202 * stride, 0x03030303 * stride)));
}

AVX2 static __m256i hash_keys(const uint8_t *bytes, size_t stride, __m256i order)
{
    __m256i text =
        _mm256_loadu2_m128i((const void *)(bytes + LANES / 2 * stride), (const void *)bytes);
    __m256i keys = _mm256_shuffle_epi8(text, order);
    keys |= _mm256_srli_epi32(keys, 1) & _mm256_set1_epi32(KEY_CASE_BITS);
    return _mm256_mullo_epi32(keys, _mm256_set1_epi32((int)KEY_MULTIPLIER));
}

/* Each word, shifted down by five bits of its hash. */
AVX2 static __m256i shifted(__m256i words, __m256i hashes, int first_bit)
{
    return _mm256_srlv_epi32(words, _mm256_srli_epi32(hashes, first_bit) & _mm256_set1_epi32(31));
}

AVX2 static uint64_t sift_widely(const struct bloom *bloom, const uint8_t *bytes,
                                 uint32_t positions)
{
    const __m256i up = _mm256_set1_epi32(32 - 8 * bloom->width);
    const __m256i down = _mm256_set1_epi32(32 - bloom->order);
    const size_t stride = bloom->stride;
    const __m256i order = key_bytes(bloom->stride);
    __m256i hashes[SIFTED_POSITIONS / LANES];
    uint32_t places[SIFTED_POSITIONS];
    for (uint32_t at = 0; at < positions; at += LANES) {
        __m256i hash = hashes[at / LANES] = hash_keys(bytes + at * stride, stride, order);
        _mm256_storeu_si256((void *)(places + at),
                            _mm256_srlv_epi32(_mm256_sllv_epi32(hash, up), down));
    }
    uint64_t hits = 0;
    for (uint32_t at = 0; at < positions; at += LANES) {
        __m256i hash = hashes[at / LANES];
        __m256i words = gather(bloom->words, places + at);
        __m256i all = shifted(words, hash, 27) & shifted(words, hash, 22) & shifted(words, hash, 4);
        hits |= (uint64_t)_mm256_movemask_ps((__m256)_mm256_slli_epi32(all, 31)) << at;
    }
    return positions < SIFTED_POSITIONS ? hits & ((UINT64_C(1) << positions) - 1) : hits;
}
#endif

uint64_t bloom_sift_plainly(const struct bloom *bloom, const uint8_t *bytes, uint32_t positions)
{
    uint64_t hits = 0;
    for (uint32_t at = positions; at-- > 0;) {
        uint32_t key = key_at(bytes + (size_t)at * bloom->stride);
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
