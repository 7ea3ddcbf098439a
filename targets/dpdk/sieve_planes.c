#include "targets/dpdk/sieve_planes.h"

#ifdef __x86_64__
#include <immintrin.h>

#include "microc/state.h"

#define WIDE __attribute__((target("avx512f,avx512bw,avx512vbmi,avx512vbmi2,gfni,bmi2,popcnt")))
#define INLINE static inline __attribute__((always_inline)) WIDE

/* Any element of GF(256) will do whose first powers have many bits. */
#define MIXER 0x5d

#define BLOCKS_IN_A_STEP (PLANES_STEP / SIEVE_BLOCK)

/* A vector has a byte for each place of a block. */
typedef __m512i vector;

struct hashes {
    vector of[PLANE_TABLES];
};

/* The byte at each place, and the five before it. */
struct recent {
    vector back[6];
};

struct chosen {
    const struct plane *planes[PLANE_KINDS][4 * PLANES_IN_A_PART];
    uint32_t counts[PLANE_KINDS];
};

/* What one step leaves to the next. */
struct progress {
    vector before;
    uint64_t zeros_before;
    bool skips_zeros;
    uint16_t *next;
};

INLINE vector mixed(vector hash, vector byte)
{
    return _mm512_gf2p8mul_epi8(hash, _mm512_set1_epi8(MIXER)) ^ byte;
}

INLINE struct hashes hash(const struct recent *recent, enum plane_kind kind)
{
    const vector *back = recent->back;
    vector two = mixed(back[0], back[1]), three = mixed(two, back[2]), four = mixed(three, back[3]);

    if (kind == FOR_SHORTER_KEYS)
        return (struct hashes){{back[0], back[1], two, three, four, mixed(back[3], back[2])}};
    vector five = mixed(four, back[4]), early = mixed(mixed(back[5], back[4]), back[3]);
    return (struct hashes){{three, four, five, mixed(five, back[5]), early, mixed(early, back[2])}};
}

WIDE void sieve_planes_hash(uint64_t window, enum plane_kind kind, uint8_t entries[PLANE_TABLES])
{
    struct recent recent;

    for (uint32_t i = 0; i < sizeof recent.back / sizeof(vector); i++)
        recent.back[i] = _mm512_set1_epi8((char)(window >> (56 - 8 * i)));
    struct hashes hashes = hash(&recent, kind);
    for (uint32_t i = 0; i < PLANE_TABLES; i++)
        entries[i] = _mm512_cvtsi512_si32(hashes.of[i]) & (PLANE_ENTRIES - 1);
}

INLINE struct recent recent_bytes(vector block, vector before)
{
    vector earlier = _mm512_alignr_epi64(block, before, 6);

#define BACK(n) _mm512_alignr_epi8(block, earlier, 16 - (n))
    return (struct recent){{block, BACK(1), BACK(2), BACK(3), BACK(4), BACK(5)}};
#undef BACK
}

/* For each place of the blocks, the buckets that pass it in some plane. */
INLINE void consult(const struct chosen *chosen, enum plane_kind kind, const struct recent *recent,
                    uint32_t blocks, vector *open)
{
    struct hashes hashes[BLOCKS_IN_A_STEP];

    for (uint32_t block = 0; block < blocks; block++) {
        hashes[block] = hash(&recent[block], kind);
        open[block] = _mm512_setzero_si512();
    }
    for (uint32_t i = 0; i < chosen->counts[kind]; i++) {
        const struct plane *plane = chosen->planes[kind][i];
        vector all[BLOCKS_IN_A_STEP] = {_mm512_set1_epi8(-1), _mm512_set1_epi8(-1)};

#pragma GCC unroll 6
        for (uint32_t table = 0; table < PLANE_TABLES; table++) {
            vector low = _mm512_load_si512(plane->tables[table]);
            vector high = _mm512_load_si512(plane->tables[table] + sizeof low);

            /* Or the compiler loads them once for each block. */
            __asm__("" : "+v"(low), "+v"(high));
            for (uint32_t block = 0; block < blocks; block++)
                all[block] &= _mm512_permutex2var_epi8(low, hashes[block].of[table], high);
        }
        for (uint32_t block = 0; block < blocks; block++)
            open[block] |= all[block];
    }
}

INLINE vector fold(struct sieve_work *work, const uint8_t *bytes, uint32_t at, uint64_t present)
{
    vector block = _mm512_maskz_loadu_epi8(present, bytes + at);
    __mmask64 is_upper =
        _mm512_cmplt_epu8_mask(_mm512_sub_epi8(block, _mm512_set1_epi8('A')), _mm512_set1_epi8(26));

    block = _mm512_mask_add_epi8(block, is_upper, block, _mm512_set1_epi8('a' - 'A'));
    _mm512_store_si512(work->text + SIEVE_BLOCK + at, block);
    return block;
}

/* Of each byte, whether it is not 0. */
INLINE vector any(vector bytes, uint32_t flag)
{
    return _mm512_maskz_mov_epi8(_mm512_test_epi8_mask(bytes, bytes), _mm512_set1_epi8((char)flag));
}

INLINE uint16_t *list_places(uint16_t *next, uint32_t at, uint64_t present, vector longer,
                             vector shorter)
{
    const vector tiny = _mm512_set1_epi8((char)PLANE_TINY_BUCKETS);
    const vector indexes = _mm512_set_epi64(
        0x3f3e3d3c3b3a3938, 0x3736353433323130, 0x2f2e2d2c2b2a2928, 0x2726252423222120,
        0x1f1e1d1c1b1a1918, 0x1716151413121110, 0x0f0e0d0c0b0a0908, 0x0706050403020100);
    vector keys = any(longer, SIEVE_MAY_END(SIEVE_LONG) >> 8) |
                  any(shorter & ~tiny, SIEVE_MAY_END(SIEVE_SHORT) >> 8) |
                  any(shorter & tiny, SIEVE_MAY_END(SIEVE_TINY) >> 8);
    uint64_t open = _mm512_mask_test_epi8_mask(present, keys, keys);
    uint32_t count = _mm_popcnt_u64(open);
    vector low = _mm512_maskz_compress_epi8(open, indexes);
    vector high = _mm512_maskz_compress_epi8(open, keys);

    if (WEIR_RARELY(count > 8)) {
        for (int half = 0; half < 2; half++) {
            vector places =
                _mm512_cvtepu8_epi16(_mm512_castsi512_si256(low)) |
                _mm512_slli_epi16(_mm512_cvtepu8_epi16(_mm512_castsi512_si256(high)), 8);

            _mm512_storeu_si512(next + 32 * half, places | _mm512_set1_epi16((short)at));
            low = _mm512_alignr_epi64(low, low, 4);
            high = _mm512_alignr_epi64(high, high, 4);
        }
    } else {
        _mm_storeu_si128((void *)next, _mm_unpacklo_epi8(_mm512_castsi512_si128(low),
                                                         _mm512_castsi512_si128(high)) |
                                           _mm_set1_epi16((short)at));
    }
    return next + count;
}

INLINE void choose(struct chosen *chosen, const struct planes_part *part)
{
    const struct plane *plane = part->planes;

    for (enum plane_kind kind = 0; kind < PLANE_KINDS; kind++) {
        for (uint32_t left = part->counts[kind]; left; left--) {
            chosen->planes[kind][chosen->counts[kind]++] = plane++;
            /* Or the compiler vectorises these few rounds, at a third of a short piece's time. */
            __asm__("" : "+r"(plane));
        }
    }
}

/* The first that the flow may carry, which for an undecided flow is WEIR_SERVICE_UNKNOWN. */
INLINE uint32_t service_in(uint32_t facts)
{
    uint32_t service = __builtin_ctz(facts / NIC_MAY_CARRY | 1u << NIC_SERVICES);

    return service < NIC_SERVICES ? service : WEIR_SERVICE_UNKNOWN;
}

/* Sifts that many blocks from `at`, of which the last must have some of the bytes. */
INLINE void step(struct progress *progress, const struct chosen *chosen, struct sieve_work *work,
                 const uint8_t *bytes, uint32_t at, uint32_t length, uint32_t blocks)
{
    struct recent recent[BLOCKS_IN_A_STEP];
    vector longer[BLOCKS_IN_A_STEP], shorter[BLOCKS_IN_A_STEP];
    uint64_t present[BLOCKS_IN_A_STEP];

    for (uint32_t i = 0; i < blocks; i++) {
        uint32_t first = at + i * SIEVE_BLOCK;

        present[i] = _bzhi_u64(UINT64_MAX, WEIR_MIN(length - first, SIEVE_BLOCK));
        vector block = fold(work, bytes, first, present[i]);
        uint64_t zeros = _mm512_testn_epi8_mask(block, block);

        recent[i] = recent_bytes(block, progress->before);
        progress->before = block;
        if (progress->skips_zeros)
            present[i] &= ~sieve_zero_windows(zeros, &progress->zeros_before);
    }
    if (!(present[0] | present[blocks - 1]))
        return;
    consult(chosen, FOR_SHORTER_KEYS, recent, blocks, shorter);
    consult(chosen, FOR_LONG_KEYS, recent, blocks, longer);
    for (uint32_t i = 0; i < blocks; i++)
        progress->next =
            list_places(progress->next, at + i * SIEVE_BLOCK, present[i], longer[i], shorter[i]);
}

WIDE uint32_t sieve_planes_sift(const struct sieve *sieve, const struct sieve_context *context,
                                struct sieve_work *work, uint64_t window, const uint8_t *bytes,
                                uint32_t length)
{
    const struct sieve_planes *planes = sieve->planes;
    struct progress progress = {_mm512_set1_epi64((long long)window), window >> 8 ? 0 : UINT64_MAX,
                                !sieve->has_zeros, work->places};
    struct chosen chosen;
    uint32_t at = 0;

    chosen.counts[FOR_LONG_KEYS] = chosen.counts[FOR_SHORTER_KEYS] = 0;
    choose(&chosen, &planes->everywhere[service_in(context->facts)]);
    for (int end = 0; end < 2; end++)
        choose(&chosen,
               &planes->by_port[planes->part_of_port[context->ports[end] % PLANES_PORT_SLOTS]]);
    choose(&chosen, &planes->near_a_start);

    for (; at + SIEVE_BLOCK < length; at += PLANES_STEP) {
        step(&progress, &chosen, work, bytes, at, length, BLOCKS_IN_A_STEP);
        if (at == 0 && context->is_payload)
            for (enum plane_kind kind = 0; kind < PLANE_KINDS; kind++)
                chosen.counts[kind] -= planes->near_a_start.counts[kind];
    }
    if (at < length)
        step(&progress, &chosen, work, bytes, at, length, 1);
    return progress.next - work->places;
}
#endif
