/* Three steps, each a loop of its own with few branches: a shift-or over pairs of bytes, as in
 * Hyperscan's FDR; a bit for the hashed key; and the literal itself. */
#include "targets/dpdk/sieve_tables.h"

#ifdef __x86_64__
#include <immintrin.h>

#define AVX2 __attribute__((target("avx2,bmi,bmi2,popcnt")))

/* The state is a window, with the number of its bytes that are known in place of the oldest. */
#define KNOWN_MASK UINT64_C(0xff)
#define MOST_KNOWN (NIC_LITERAL_BYTES - 1)

/* Places count from the first byte of the state, which lies before the new bytes. */
#define FIRST_PLACE 8u
#define BLOCK 64u
#define MOST_PLACES (WEIR_PIECE + 3 * BLOCK)
#define MARGIN 32
#define NO_BUCKET 0xffu
#define FOUND 0u

struct work {
    _Alignas(32) uint8_t text[MARGIN + MOST_PLACES];
    uint8_t excluded[MOST_PLACES];
    uint16_t pairs[MOST_PLACES];
    uint16_t places[MOST_PLACES];
    /* Each is a place above a bucket. */
    uint16_t keyed[2 * MOST_PLACES];
};

static inline AVX2 __m256i load(const void *from)
{
    return _mm256_loadu_si256(from);
}

static inline uint64_t window_at(const struct work *work, uint32_t place)
{
    uint64_t window;

    memcpy(&window, work->text + MARGIN + place - MOST_KNOWN, sizeof window);
    return window;
}

static inline AVX2 __m256i folded(__m256i bytes)
{
    __m256i from_a = _mm256_add_epi8(bytes, _mm256_set1_epi8(0x80 - 'A'));
    __m256i is_upper = _mm256_cmpgt_epi8(_mm256_set1_epi8(INT8_MIN + 26), from_a);

    return bytes | (is_upper & _mm256_set1_epi8('a' - 'A'));
}

static inline AVX2 void fold(struct work *work, uint64_t state, const uint8_t *bytes,
                             uint32_t length)
{
    uint8_t *text = work->text + MARGIN + FIRST_PLACE;

    memset(work->text, 0, MARGIN);
    memcpy(work->text + MARGIN, &state, sizeof state);
    if (length < 32) {
        memset(text, 0, 32);
        memcpy(text, bytes, length);
        _mm256_storeu_si256((void *)text, folded(load(text)));
    } else {
        for (size_t at = 0; at < length - 32; at += 32)
            _mm256_storeu_si256((void *)(text + at), folded(load(bytes + at)));
        _mm256_storeu_si256((void *)(text + length - 32), folded(load(bytes + length - 32)));
    }
    memset(text + length, 0, BLOCK);
}

static inline AVX2 __m256i hash_pairs(const uint8_t *bytes)
{
    return _mm256_srli_epi16(
        _mm256_mullo_epi16(load(bytes), _mm256_set1_epi16((short)SIEVE_PAIR_FACTOR)),
        16 - SIEVE_PAIR_BITS);
}

static inline AVX2 void exclude_buckets(const struct sieve *sieve, struct work *work, size_t end)
{
    __m128i carried = _mm_setzero_si128();

    /* Of each 32 pairs, those that end at even places come first. */
    for (size_t at = 0; at < end; at += 32) {
        _mm256_storeu_si256((void *)(work->pairs + at), hash_pairs(work->text + MARGIN + at - 1));
        _mm256_storeu_si256((void *)(work->pairs + at + 16), hash_pairs(work->text + MARGIN + at));
    }
    for (size_t at = 0; at < end; at += 32) {
#pragma GCC unroll 4
        for (size_t part = 0; part < 4; part++) {
            const uint16_t *pairs = work->pairs + at + 4 * part;
#define SAYS(n) \
    _mm_slli_si128(_mm_loadl_epi64((void *)&sieve->excluded[pairs[(n) / 2 + (n) % 2 * 16]]), n)
            __m128i all =
                SAYS(0) | SAYS(1) | SAYS(2) | SAYS(3) | SAYS(4) | SAYS(5) | SAYS(6) | SAYS(7);
#undef SAYS
            _mm_storel_epi64((void *)(work->excluded + at + 8 * part), all | carried);
            carried = _mm_srli_si128(all, 8);
        }
    }
    memset(work->excluded, NO_BUCKET, FIRST_PLACE);
    memset(work->excluded + end, NO_BUCKET, BLOCK);
}

/* A bit for each byte of a block. */
static inline AVX2 uint64_t equal_to(const uint8_t *block, uint8_t value)
{
    __m256i values = _mm256_set1_epi8((char)value);
    uint32_t low = _mm256_movemask_epi8(_mm256_cmpeq_epi8(load(block), values));
    uint32_t high = _mm256_movemask_epi8(_mm256_cmpeq_epi8(load(block + 32), values));

    return (uint64_t)high << 32 | low;
}

static inline AVX2 uint32_t list_places(const struct sieve *sieve, struct work *work, uint32_t end)
{
    uint64_t zeros_before = 0;
    uint32_t count = 0;

    for (uint32_t at = 0; at < end; at += BLOCK) {
        uint64_t open = ~equal_to(work->excluded + at, NO_BUCKET);
        uint16_t *next = work->places + count;

        /* Padding is common, and many literals have a pair of zeros somewhere. */
        if (!sieve->has_zeros) {
            uint64_t zeros = equal_to(work->text + MARGIN + at, 0), run = zeros;

            run &= run << 1;
            run &= run << 2;
            run &= run << 4;
            if (zeros_before >> 56 == 0xff)
                run |= zeros & ~(zeros + 1);
            open &= ~run;
            zeros_before = zeros;
        }
        count += _mm_popcnt_u64(open);
        /* Writing too many is cheaper than a mispredicted end. */
        do {
#pragma GCC unroll 4
            for (int i = 0; i < 4; i++, open = _blsr_u64(open))
                *next++ = at + _tzcnt_u64(open);
        } while (open);
    }
    return count;
}

/* Each round takes the longest key that is left at each place. */
static inline AVX2 uint32_t test_keys(const struct sieve *sieve, struct work *work, uint32_t count)
{
    uint32_t keyed = 0;

    while (count) {
        uint32_t left = 0;

        for (uint32_t i = 0; i < count; i++) {
            uint32_t place = work->places[i];
            uint32_t excluded = work->excluded[place];
            uint32_t bucket = _tzcnt_u32(~excluded);
            uint32_t hash = sieve_hash_key(window_at(work, place), bucket);

            work->keyed[keyed] = place * SIEVE_BUCKETS + bucket;
            keyed += sieve->keys[hash / 32] >> hash % 32 & 1;
            work->excluded[place] = excluded |= SIEVE_SAME_KEY[bucket];
            work->places[left] = place;
            left += excluded != NO_BUCKET;
        }
        count = left;
    }
    return keyed;
}

static inline AVX2 void confirm(const struct sieve *sieve, struct work *work, uint32_t count,
                                struct weir_scan *scan)
{
    uint32_t known = scan->state & KNOWN_MASK;

    for (uint32_t i = 0; i < count; i++) {
        uint32_t place = work->keyed[i] / SIEVE_BUCKETS, bucket = work->keyed[i] % SIEVE_BUCKETS;
        uint32_t index = place - FIRST_PLACE;
        uint64_t window = window_at(work, place);
        const struct sieve_slot *slot;

        if (work->excluded[place] == FOUND)
            continue;
        for (uint32_t hash = sieve_hash_key(window, bucket);
             (slot = &sieve->slots[hash & sieve->slot_mask])->length; hash++) {
            if (slot->text == sieve_last_bytes(window, slot->length) &&
                slot->key_bytes == SIEVE_KEY_BYTES[bucket] && slot->length <= known + index + 1 &&
                slot->state >= scan->first_accepting) {
                *scan->next_hit++ = WEIR_HIT((uint32_t)slot->state, index);
                work->excluded[place] = FOUND;
                break;
            }
        }
    }
}

/* For bytes of which so many pass that the automaton is faster. */
static void walk(struct weir_scan *scan, const uint8_t *bytes, uint32_t length)
{
    uint64_t window = scan->state;
    uint32_t *first_hit = scan->next_hit;

    scan->state = 0;
    weir_scan_lane(scan, (const uint8_t *)&window, sizeof window - (window & KNOWN_MASK),
                   sizeof window);
    scan->next_hit = first_hit;
    weir_scan_lanes(scan, bytes, length);
}

static AVX2 void sift(const struct sieve *sieve, struct weir_scan *scan, const uint8_t *bytes,
                      uint32_t length)
{
    uint32_t known = (scan->state & KNOWN_MASK) + length;
    uint32_t end = FIRST_PLACE + length;
    struct work work;

    fold(&work, scan->state, bytes, length);
    exclude_buckets(sieve, &work, end);
    uint32_t count = list_places(sieve, &work, end);
    if (count > length / 3 + FIRST_PLACE)
        walk(scan, bytes, length);
    else
        confirm(sieve, &work, test_keys(sieve, &work, count), scan);
    scan->state =
        (window_at(&work, end - 1) & ~KNOWN_MASK) | (known < MOST_KNOWN ? known : MOST_KNOWN);
}
#endif

void sieves_scan(const struct sieve *sieves, struct weir_scan *scan, const uint8_t *bytes,
                 uint32_t length)
{
    for (; sieves; sieves = sieves->next) {
#ifdef __x86_64__
        if (sieves->transitions == scan->transitions) {
            sift(sieves, scan, bytes, length);
            return;
        }
#endif
    }
    weir_scan_lanes(scan, bytes, length);
}
