#include "targets/dpdk/sieve_pairs.h"

#ifdef __x86_64__
#include <immintrin.h>
#include <stdlib.h>

#define AVX2 __attribute__((target("avx2,bmi,bmi2,popcnt")))

#define PAIR_BITS 12
#define PAIR_FACTOR 40503u
#define BUCKETS 8
#define SIZES (NIC_LITERAL_BYTES / 2 + 1)
#define SIZE(literal) ((literal)->length / 2)
#define NO_BUCKET 0xffu
/* A bucket is as much worse for a pair that is new to it as for holding this many more literals. */
#define NEW_PAIR_COST 60

/* The shift-or begins this far before the piece, where the first literal may. */
#define LEAD 8u
#define MOST_PLACES (WEIR_PIECE + 2 * SIEVE_BLOCK)

struct sieve_pairs {
    /* For a pair of bytes, byte N has the buckets in which no literal can end N bytes later. */
    _Alignas(64) uint64_t excluded[1u << PAIR_BITS];
    uint16_t may_end[1u << BUCKETS]; /* For each set of excluded buckets. */
};

/* Of the pair that ends `back` bytes before the window does. */
static uint32_t hash_pair(uint64_t window, uint32_t back)
{
    return (uint16_t)((uint16_t)(window >> (48 - 8 * back)) * PAIR_FACTOR) >> (16 - PAIR_BITS);
}

static uint64_t bucket_bit(uint32_t bucket, uint32_t back)
{
    return UINT64_C(1) << (8 * back + bucket);
}

/* A bucket is only as selective as its shortest literal, so each is for one size: a length halved.
 * Shorter literals have fewer pairs to tell them apart, and get more room. */
static void allot_buckets(struct sieve_literals literals, uint8_t size_of_bucket[BUCKETS])
{
    uint32_t loads[SIZES] = {0}, allotted[SIZES] = {0};

    for (uint32_t i = 0; i < literals.count; i++)
        loads[SIZE(literals.each[i])] += 1u << (SIZES - SIZE(literals.each[i]));
    for (uint32_t bucket = 0; bucket < BUCKETS; bucket++) {
        uint32_t neediest = 0;

        for (uint32_t size = 1; size < SIZES; size++)
            if (loads[size] && loads[size] * allotted[neediest] >= loads[neediest] * allotted[size])
                neediest = size;
        allotted[neediest]++;
        size_of_bucket[bucket] = neediest;
    }
}

static uint32_t choose_bucket(const struct sieve_pairs *pairs, const struct nic_literal *literal,
                              const uint8_t *size_of_bucket, const uint32_t *counts)
{
    uint32_t bucket = 0, least = UINT32_MAX;

    for (uint32_t each = 0; each < BUCKETS; each++) {
        uint32_t cost = counts[each];

        if (size_of_bucket[each] != SIZE(literal))
            continue;
        for (uint32_t back = 0; back + 1 < literal->length; back++)
            if (pairs->excluded[hash_pair(sieve_window_of(literal), back)] & bucket_bit(each, back))
                cost += NEW_PAIR_COST;
        if (cost < least) {
            least = cost;
            bucket = each;
        }
    }
    return bucket;
}

struct sieve_pairs *sieve_pairs_make(struct sieve_literals literals)
{
    struct sieve_pairs *pairs = aligned_alloc(_Alignof(struct sieve_pairs), sizeof *pairs);
    uint32_t counts[BUCKETS] = {0};
    uint16_t may_end[BUCKETS] = {0};
    uint8_t size_of_bucket[BUCKETS];
    uint64_t open_to_any_pair = 0;

    if (!pairs)
        return NULL;
    memset(pairs, 0, sizeof *pairs);
    memset(pairs->excluded, 0xff, sizeof pairs->excluded);
    allot_buckets(literals, size_of_bucket);
    for (uint32_t i = 0; i < literals.count; i++) {
        const struct nic_literal *literal = literals.each[i];
        uint64_t window = sieve_window_of(literal);
        uint32_t bucket = choose_bucket(pairs, literal, size_of_bucket, counts);

        counts[bucket]++;
        may_end[bucket] = SIEVE_MAY_END(sieve_key_of(literal));
        for (uint32_t back = 0; back < NIC_LITERAL_BYTES; back++) {
            if (back + 1 < literal->length)
                pairs->excluded[hash_pair(window, back)] &= ~bucket_bit(bucket, back);
            else
                open_to_any_pair |= bucket_bit(bucket, back);
        }
    }
    for (uint32_t i = 0; i < 1u << PAIR_BITS; i++)
        pairs->excluded[i] &= ~open_to_any_pair;
    for (uint32_t excluded = 0; excluded < 1u << BUCKETS; excluded++)
        for (uint32_t bucket = 0; bucket < BUCKETS; bucket++)
            pairs->may_end[excluded] |= excluded >> bucket & 1 ? 0 : may_end[bucket];
    return pairs;
}

static inline AVX2 __m256i load(const void *from)
{
    return _mm256_loadu_si256(from);
}

static inline AVX2 __m256i folded(__m256i bytes)
{
    __m256i from_a = _mm256_add_epi8(bytes, _mm256_set1_epi8(0x80 - 'A'));
    __m256i is_upper = _mm256_cmpgt_epi8(_mm256_set1_epi8(INT8_MIN + 26), from_a);

    return bytes | (is_upper & _mm256_set1_epi8('a' - 'A'));
}

static inline AVX2 void fold(uint8_t *text, const uint8_t *bytes, uint32_t length)
{
    if (length < 32) {
        memset(text, 0, 32);
        memcpy(text, bytes, length);
        _mm256_storeu_si256((void *)text, folded(load(text)));
    } else {
        for (size_t at = 0; at < length - 32; at += 32)
            _mm256_storeu_si256((void *)(text + at), folded(load(bytes + at)));
        _mm256_storeu_si256((void *)(text + length - 32), folded(load(bytes + length - 32)));
    }
    memset(text + length, 0, SIEVE_BLOCK);
}

static inline AVX2 __m256i hash_pairs(const uint8_t *bytes)
{
    return _mm256_srli_epi16(_mm256_mullo_epi16(load(bytes), _mm256_set1_epi16((short)PAIR_FACTOR)),
                             16 - PAIR_BITS);
}

static inline AVX2 void exclude_buckets(const struct sieve_pairs *pairs, const uint8_t *text,
                                        size_t end, uint8_t *excluded)
{
    uint16_t hashes[MOST_PLACES];
    __m128i carried = _mm_setzero_si128();

    /* Of each 32 pairs, those that end at even places come first. */
    for (size_t at = 0; at < end; at += 32) {
        _mm256_storeu_si256((void *)(hashes + at), hash_pairs(text + at - 1));
        _mm256_storeu_si256((void *)(hashes + at + 16), hash_pairs(text + at));
    }
    for (size_t at = 0; at < end; at += 32) {
#pragma GCC unroll 4
        for (size_t part = 0; part < 4; part++) {
            const uint16_t *hash = hashes + at + 4 * part;
#define SAYS(n) \
    _mm_slli_si128(_mm_loadl_epi64((void *)&pairs->excluded[hash[(n) / 2 + (n) % 2 * 16]]), n)
            __m128i all =
                SAYS(0) | SAYS(1) | SAYS(2) | SAYS(3) | SAYS(4) | SAYS(5) | SAYS(6) | SAYS(7);
#undef SAYS
            _mm_storel_epi64((void *)(excluded + at + 8 * part), all | carried);
            carried = _mm_srli_si128(all, 8);
        }
    }
    memset(excluded + end, NO_BUCKET, SIEVE_BLOCK);
}

/* A bit for each byte of a block. */
static inline AVX2 uint64_t equal_to(const uint8_t *block, uint8_t value)
{
    __m256i values = _mm256_set1_epi8((char)value);
    uint32_t low = _mm256_movemask_epi8(_mm256_cmpeq_epi8(load(block), values));
    uint32_t high = _mm256_movemask_epi8(_mm256_cmpeq_epi8(load(block + 32), values));

    return (uint64_t)high << 32 | low;
}

static inline AVX2 uint32_t list_places(const struct sieve *sieve, struct sieve_work *work,
                                        const uint8_t *excluded, uint32_t length)
{
    uint64_t zeros_before = 0;
    uint32_t count = 0;

    for (uint32_t at = 0; at < length; at += SIEVE_BLOCK) {
        uint64_t open = ~equal_to(excluded + at, NO_BUCKET);
        uint16_t *next = work->places + count;

        if (!sieve->has_zeros)
            open &= ~sieve_zero_windows(equal_to(work->text + SIEVE_BLOCK + at, 0), &zeros_before);
        count += _mm_popcnt_u64(open);
        /* Writing too many is cheaper than a mispredicted end. */
        do {
#pragma GCC unroll 4
            for (int i = 0; i < 4; i++, open = _blsr_u64(open))
                *next++ = at + _tzcnt_u64(open);
        } while (open);
    }
    for (uint32_t i = 0; i < count; i++)
        work->places[i] |= sieve->pairs->may_end[excluded[work->places[i]]];
    return count;
}

AVX2 uint32_t sieve_pairs_sift(const struct sieve *sieve, struct sieve_work *work,
                               const uint8_t *bytes, uint32_t length)
{
    uint8_t *text = work->text + SIEVE_BLOCK;
    uint8_t excluded[MOST_PLACES];

    text[-(int)LEAD - 1] = 0;
    fold(text, bytes, length);
    exclude_buckets(sieve->pairs, text - LEAD, LEAD + length, excluded);
    return list_places(sieve, work, excluded + LEAD, length);
}
#endif
