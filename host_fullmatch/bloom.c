#include "host_fullmatch/bloom.h"

#include <rte_common.h>

/* By a byte's low half. Zeros are so common that they have the lowest bit to themselves. */
static const uint8_t BITS[16] = {128, 2, 4, 8, 16, 32, 64, 128, 2, 4, 8, 16, 32, 64, 2, 4};

static uint32_t bit_of(uint8_t byte)
{
    return byte ? BITS[byte % 16] : 1;
}

static uint32_t bits_of(const struct bloom *bloom, const uint8_t *text, uint32_t length)
{
    uint32_t bits = bit_of(bloom_hash(bloom, text) % 8);
    for (uint32_t i = 1, at = bloom->width; i <= BYTES_AFTER_A_KEY; i++, at++)
        bits |= (at < length ? bit_of(text[at]) : UINT8_MAX) << 8 * i;
    return bits;
}

void bloom_add(struct bloom *bloom, const uint8_t *text, uint32_t length)
{
    bloom->words[bloom_word(bloom, text)] |= bits_of(bloom, text, length);
}

#ifdef __x86_64__
#include <immintrin.h>

#define LANES 8u
#define BATCH 64u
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

/* A shuffle that gives each lane the four bytes from `first` after its position. */
AVX2 static __m256i lanes_from(uint32_t first, uint32_t stride)
{
    const __m256i lanes = _mm256_setr_epi32(0, 0x01010101, 0x02020202, 0x03030303, 0, 0x01010101,
                                            0x02020202, 0x03030303);
    return _mm256_add_epi32(_mm256_set1_epi32((int)(0x03020100 + 0x01010101 * first)),
                            stride == 1 ? lanes : _mm256_add_epi32(lanes, lanes));
}

AVX2 static __m256i bit_of_each(__m256i bytes)
{
    __m256i bits = _mm256_shuffle_epi8(_mm256_broadcastsi128_si256(_mm_loadu_si128((void *)BITS)),
                                       bytes & _mm256_set1_epi8(15));
    return _mm256_blendv_epi8(bits, _mm256_set1_epi8(1),
                              _mm256_cmpeq_epi8(bytes, _mm256_setzero_si256()));
}

AVX2 static uint32_t sift_widely(const struct bloom *bloom, const uint8_t *bytes, uint32_t span,
                                 uint16_t *hits)
{
    const uint32_t stride = bloom->stride, step = LANES * stride;
    const __m256i beyond_key = _mm256_set1_epi32((int)(UINT32_MAX << 8 * bloom->width));
    /* A shuffle by 0xff gives 0. */
    const __m256i key_order = lanes_from(0, stride) | beyond_key;
    const __m256i rest_order = lanes_from(bloom->width - 1, stride) | _mm256_set1_epi32(0xff);
    const __m256i down = _mm256_set1_epi32(32 - 3 - bloom->order);
    uint16_t *end = hits;

    for (uint32_t from = 0; from < span; from += BATCH * stride) {
        const uint32_t to = RTE_MIN(span, from + BATCH * stride);
        __m256i bits[BATCH / LANES];
        uint32_t places[BATCH / LANES][LANES];
        for (size_t i = 0, at = from; at < to; i++, at += step) {
            __m256i text = _mm256_loadu2_m128i((const void *)(bytes + at + step / 2),
                                               (const void *)(bytes + at));
            __m256i keys = _mm256_shuffle_epi8(text, key_order);
            keys |= _mm256_srli_epi32(keys, 1) & _mm256_set1_epi32(KEY_CASE_BITS);
            __m256i hashes = _mm256_srlv_epi32(
                _mm256_mullo_epi32(keys, _mm256_set1_epi32((int)KEY_MULTIPLIER)), down);
            bits[i] = bit_of_each(_mm256_shuffle_epi8(text, rest_order) |
                                  (hashes & _mm256_set1_epi32(7)));
            _mm256_storeu_si256((void *)places[i], _mm256_srli_epi32(hashes, 3));
        }
        uint64_t found = 0;
        for (size_t i = 0, at = from; at < to; i++, at += step) {
            __m256i missing = bits[i] & ~gather(bloom->words, places[i]);
            __m256i passed = _mm256_cmpeq_epi32(missing, _mm256_setzero_si256());
            found |= (uint64_t)_mm256_movemask_ps((__m256)passed) << LANES * i;
        }
        end = list_hits(end, found, from, stride);
    }
    return count_hits(hits, end, span);
}
#endif

uint32_t bloom_sift_plainly(const struct bloom *bloom, const uint8_t *bytes, uint32_t span,
                            uint16_t *hits)
{
    uint32_t count = 0;
    for (uint32_t at = 0; at < span; at += bloom->stride) {
        hits[count] = at;
        count += !(bits_of(bloom, bytes + at, UINT32_MAX) &
                   ~bloom->words[bloom_word(bloom, bytes + at)]);
    }
    return count;
}

uint32_t bloom_sift(const struct bloom *bloom, const uint8_t *bytes, uint32_t span, uint16_t *hits)
{
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx2"))
        return sift_widely(bloom, bytes, span, hits);
#endif
    return bloom_sift_plainly(bloom, bytes, span, hits);
}
