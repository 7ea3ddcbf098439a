#include <stdlib.h>

#include "targets/dpdk/sieve_tables.h"

#define ROW 256u
#define SHORTEST_LITERAL 2
#define SLOTS_FOR_A_LITERAL 2
/* Beyond this nearly every place would pass. */
#define MOST_LITERALS 16384
/* A bucket is as much worse for a pair that is new to it as for holding this many more literals. */
#define NEW_PAIR_COST 60

static uint64_t window_of(const struct nic_literal *literal)
{
    return (uint64_t)literal->last_bytes << 32 | literal->first_bytes;
}

/* Of the pair that ends `back` bytes before the window does. */
static uint32_t hash_pair(uint64_t window, uint32_t back)
{
    return (uint16_t)((uint16_t)(window >> (48 - 8 * back)) * SIEVE_PAIR_FACTOR) >>
           (16 - SIEVE_PAIR_BITS);
}

static uint64_t bucket_bit(uint32_t bucket, uint32_t back)
{
    return UINT64_C(1) << (8 * back + bucket);
}

static uint32_t choose_bucket(const struct sieve *sieve, const struct nic_literal *literal,
                              const uint32_t *counts)
{
    uint32_t bucket = 0, least = UINT32_MAX;

    while (SIEVE_KEY_BYTES[bucket] > literal->length)
        bucket++;
    for (uint32_t each = bucket; SIEVE_SAME_KEY[bucket] >> each & 1; each++) {
        uint32_t cost = counts[each];

        for (uint32_t back = 0; back + 1 < literal->length; back++)
            if (sieve->excluded[hash_pair(window_of(literal), back)] & bucket_bit(each, back))
                cost += NEW_PAIR_COST;
        if (cost < least) {
            least = cost;
            bucket = each;
        }
    }
    return bucket;
}

/* The start state, which is no hit, where damaged tables lead astray. */
static uint16_t state_after(const struct sieve *sieve, uint32_t states,
                            const struct nic_literal *literal)
{
    uint32_t state = 0;

    for (uint32_t left = literal->length; left && state < states; left--)
        state =
            sieve->transitions[state * ROW + (uint8_t)sieve_last_bytes(window_of(literal), left)];
    return state < states ? state : 0;
}

/* Returns the bits of `excluded` that the literal leaves open for any pair. */
static uint64_t add(struct sieve *sieve, uint32_t states, const struct nic_literal *literal,
                    uint32_t *counts)
{
    uint64_t window = window_of(literal), open = 0;
    uint32_t bucket = choose_bucket(sieve, literal, counts);
    uint32_t hash = sieve_hash_key(window, bucket);

    counts[bucket]++;
    for (uint32_t back = 0; back < NIC_LITERAL_BYTES; back++) {
        if (back + 1 < literal->length)
            sieve->excluded[hash_pair(window, back)] &= ~bucket_bit(bucket, back);
        else
            open |= bucket_bit(bucket, back);
    }
    sieve->keys[hash / 32] |= 1u << hash % 32;
    while (sieve->slots[hash & sieve->slot_mask].length)
        hash++;
    sieve->slots[hash & sieve->slot_mask] = (struct sieve_slot){
        sieve_last_bytes(window, literal->length), state_after(sieve, states, literal),
        literal->length, SIEVE_KEY_BYTES[bucket]};
    sieve->has_zeros |= !sieve_last_bytes(window, literal->length);
    return open;
}

static struct sieve *make(const struct nic_image *tables, const struct nic_lexicon *lexicon)
{
    const struct nic_literal *literals = tables->literal + lexicon->literals.first;
    uint32_t counts[SIEVE_BUCKETS] = {0};
    uint64_t open = 0;
    size_t slots = 64;

    while (slots < (size_t)SLOTS_FOR_A_LITERAL * lexicon->literals.count)
        slots *= 2;
    size_t size = sizeof(struct sieve) + slots * sizeof(struct sieve_slot);
    struct sieve *sieve = aligned_alloc(_Alignof(struct sieve), size);
    if (!sieve)
        return NULL;
    memset(sieve, 0, size);
    memset(sieve->excluded, 0xff, sizeof sieve->excluded);
    sieve->transitions = tables->half + lexicon->transitions.first;
    sieve->slot_mask = slots - 1;

    for (uint32_t length = NIC_LITERAL_BYTES; length >= SHORTEST_LITERAL; length--)
        for (uint32_t i = 0; i < lexicon->literals.count; i++)
            if (literals[i].length == length)
                open |= add(sieve, lexicon->transitions.count / ROW, &literals[i], counts);
    for (uint32_t i = 0; i < 1u << SIEVE_PAIR_BITS; i++)
        sieve->excluded[i] &= ~open;
    return sieve;
}

static bool suits(const struct nic_image *tables, struct weir_span literals)
{
    for (uint32_t i = 0; i < literals.count; i++)
        if (tables->literal[literals.first + i].length - SHORTEST_LITERAL >
            NIC_LITERAL_BYTES - SHORTEST_LITERAL)
            return false;
#ifdef __x86_64__
    return literals.count <= MOST_LITERALS && __builtin_cpu_supports("avx2") &&
           __builtin_cpu_supports("bmi") && __builtin_cpu_supports("bmi2");
#else
    return false;
#endif
}

bool sieves_make(const struct nic_image *tables, struct sieve **sieves)
{
    *sieves = NULL;
    /* Backwards, so that TCP's is first in the list. */
    for (uint32_t i = tables->lexicon_count; i--;) {
        if (!suits(tables, tables->lexicon[i].literals))
            continue;
        struct sieve *sieve = make(tables, &tables->lexicon[i]);
        if (!sieve) {
            sieves_free(*sieves);
            *sieves = NULL;
            return false;
        }
        sieve->next = *sieves;
        *sieves = sieve;
    }
    return true;
}

void sieves_free(struct sieve *sieves)
{
    for (struct sieve *next; sieves; sieves = next) {
        next = sieves->next;
        free(sieves);
    }
}
