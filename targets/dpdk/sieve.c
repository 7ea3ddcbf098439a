/* Three steps, each a loop of its own with few branches: one that rules out most places, which
 * depends on the processor; a bit for the hashed key; and the literal itself. */
#include "targets/dpdk/sieve_pairs.h"
#include "targets/dpdk/sieve_planes.h"

#ifdef __x86_64__
#define BMI __attribute__((target("bmi,bmi2")))

/* The state is a window, with the number of its bytes that are known in place of the oldest. */
#define KNOWN_MASK UINT64_C(0xff)
#define MOST_KNOWN (NIC_LITERAL_BYTES - 1)

#define INDEX(place) ((place) & ((1u << SIEVE_INDEX_BITS) - 1))

/* Where more places than this pass the first step, the automaton is faster. */
#define MOST_PLACES(length) ((length) / 3 + 8)

static inline uint64_t window_at(const struct sieve_work *work, uint32_t index)
{
    uint64_t window;

    memcpy(&window, work->text + SIEVE_BLOCK + index - MOST_KNOWN, sizeof window);
    return window;
}

/* Leaves each place with one key that passes, and repeats it for another. Returns their number. */
static inline BMI uint32_t test_keys(const struct sieve *sieve, struct sieve_work *work,
                                     uint32_t count, uint32_t *keyed)
{
    uint32_t kept = 0;

    while (count) {
        uint32_t left = 0;

        for (uint32_t i = 0; i < count; i++) {
            uint32_t place = work->places[i];
            enum sieve_key key = __builtin_ctz(place >> SIEVE_INDEX_BITS);
            uint32_t hash = sieve_hash_key(window_at(work, INDEX(place)), key);

            keyed[kept] = hash << 16 | INDEX(place);
            kept += sieve->keys[hash / 32] >> hash % 32 & 1;
            work->places[left] = place ^= SIEVE_MAY_END(key);
            left += place != INDEX(place);
        }
        count = left;
    }
    return kept;
}

static inline BMI void confirm(const struct sieve *sieve, const struct sieve_work *work,
                               const uint32_t *keyed, uint32_t count, struct weir_scan *scan)
{
    uint32_t known = scan->state & KNOWN_MASK;
    uint32_t *next_hit = scan->next_hit;

    /* Or each miss would wait for the mispredicted branch before it. */
    for (uint32_t i = 0; i < count; i++)
        /* NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult): all are written. */
        __builtin_prefetch(&sieve->slots[keyed[i] >> 16 & sieve->slot_mask]);
    for (uint32_t i = 0; i < count; i++) {
        uint32_t index = INDEX(keyed[i]);
        uint64_t window = window_at(work, index);
        const struct sieve_slot *slot;

        for (uint32_t hash = keyed[i] >> 16;
             (slot = &sieve->slots[hash & sieve->slot_mask])->length; hash++) {
            if (slot->text == sieve_last_bytes(window, slot->length) &&
                slot->length <= known + index + 1 && slot->state >= scan->first_accepting) {
                *next_hit++ = WEIR_HIT((uint32_t)slot->state, index);
                break;
            }
        }
    }
    scan->next_hit = next_hit;
}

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

static BMI void sift(const struct sieve *sieve, struct weir_scan *scan,
                     const struct sieve_context *context, const uint8_t *bytes, uint32_t length)
{
    uint32_t known = (scan->state & KNOWN_MASK) + length;
    uint32_t keyed[SIEVE_KEYS * MOST_PLACES(WEIR_PIECE) + 1];
    struct sieve_work work;

    memcpy(work.text + SIEVE_BLOCK - sizeof scan->state, &scan->state, sizeof scan->state);
    uint32_t count = sieve->planes
                         ? sieve_planes_sift(sieve, context, &work, scan->state, bytes, length)
                         : sieve_pairs_sift(sieve, &work, bytes, length);
    if (count > MOST_PLACES(length))
        walk(scan, bytes, length);
    else
        confirm(sieve, &work, keyed, test_keys(sieve, &work, count, keyed), scan);
    scan->state =
        (window_at(&work, length - 1) & ~KNOWN_MASK) | (known < MOST_KNOWN ? known : MOST_KNOWN);
}
#endif

void sieves_scan(const struct sieve *sieves, struct weir_scan *scan,
                 const struct sieve_context *context, const uint8_t *bytes, uint32_t length)
{
#ifdef __x86_64__
    /* Whatever the facts, some sieve must serve: the lanes cannot go on from its state. */
    uint32_t opposite =
        context->facts & WEIR_FACT_TO_SERVER ? WEIR_FACT_TO_CLIENT : WEIR_FACT_TO_SERVER;

    for (; sieves; sieves = sieves->next) {
        if (sieves->transitions == scan->transitions && sieves->direction != opposite) {
            sift(sieves, scan, context, bytes, length);
            return;
        }
    }
#else
    (void)sieves, (void)context;
#endif
    weir_scan_lanes(scan, bytes, length);
}
