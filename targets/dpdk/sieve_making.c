#include <stdlib.h>

#include "targets/dpdk/sieve_pairs.h"
#include "targets/dpdk/sieve_planes.h"

#ifdef __x86_64__
#define ROW 256u
#define SHORTEST_LITERAL SIEVE_KEY_BYTES(SIEVE_TINY)
#define SLOTS_FOR_A_LITERAL 4
/* Beyond this nearly every place would pass. */
#define MOST_LITERALS ((1u << SIEVE_KEY_BITS) / SLOTS_FOR_A_LITERAL)
/* So few cost no more together than apart. */
#define FEW_LITERALS 256

#define DIRECTIONS (WEIR_FACT_TO_SERVER | WEIR_FACT_TO_CLIENT)

/* The start state, which is no hit, where damaged tables lead astray. */
static uint16_t state_after(const struct sieve *sieve, uint32_t states,
                            const struct nic_literal *literal)
{
    uint64_t window = sieve_window_of(literal);
    uint32_t state = 0;

    for (uint32_t left = literal->length; left && state < states; left--)
        state = sieve->transitions[state * ROW + (uint8_t)sieve_last_bytes(window, left)];
    return state < states ? state : 0;
}

static void add(struct sieve *sieve, uint32_t states, const struct nic_literal *literal)
{
    uint64_t window = sieve_window_of(literal);
    uint32_t hash = sieve_hash_key(window, sieve_key_of(literal));

    sieve->has_zeros |= !sieve_last_bytes(window, literal->length);
    sieve->keys[hash / 32] |= 1u << hash % 32;
    while (sieve->slots[hash & sieve->slot_mask].length)
        hash++;
    sieve->slots[hash & sieve->slot_mask] =
        (struct sieve_slot){sieve_last_bytes(window, literal->length),
                            state_after(sieve, states, literal), literal->length};
}

/* The facts without which it is never relevant. */
static uint32_t needs_of(const struct nic_image *tables, const struct nic_literal *literal)
{
    uint32_t needs = UINT32_MAX;

    for (uint32_t i = 0; i < literal->relevance.count; i++)
        needs &= tables->relevance[literal->relevance.first + i].needs;
    return needs;
}

/* All but the first step. */
static struct sieve *make_slots(const struct nic_image *tables, const struct nic_lexicon *lexicon,
                                struct sieve_literals literals)
{
    size_t slots = 64;

    while (slots < (size_t)SLOTS_FOR_A_LITERAL * literals.count)
        slots *= 2;
    struct sieve *sieve = calloc(1, sizeof *sieve + slots * sizeof *sieve->slots);
    if (!sieve)
        return NULL;
    sieve->transitions = tables->half + lexicon->transitions.first;
    sieve->slot_mask = slots - 1;
    for (uint32_t i = 0; i < literals.count; i++)
        add(sieve, lexicon->transitions.count / ROW, literals.each[i]);
    return sieve;
}

/* Puts a sieve at the head of the list, unless memory is short. */
static bool prepend(const struct nic_image *tables, const struct nic_lexicon *lexicon,
                    uint32_t direction, bool may_be_wide, struct sieve **sieves)
{
    const struct nic_literal *all = tables->literal + lexicon->literals.first;
    struct sieve_literals literals = {calloc(lexicon->literals.count + 1, sizeof(void *)), 0};
    const struct sieve_purpose purpose = {tables, direction ? direction ^ DIRECTIONS : 0,
                                          lexicon->literals.count > FEW_LITERALS};

    if (!literals.each)
        return false;
    for (uint32_t length = NIC_LITERAL_BYTES; length >= SHORTEST_LITERAL; length--)
        for (uint32_t i = 0; i < lexicon->literals.count; i++)
            if (all[i].length == length && !(needs_of(tables, &all[i]) & purpose.lacks))
                literals.each[literals.count++] = &all[i];

    struct sieve *sieve = make_slots(tables, lexicon, literals);
    if (sieve) {
        sieve->direction = direction;
        sieve->next = *sieves;
        *sieves = sieve;
        if (may_be_wide && sieve_planes_suit(&purpose, literals))
            sieve->planes = sieve_planes_make(&purpose, literals);
        else
            sieve->pairs = sieve_pairs_make(literals);
    }
    free(literals.each);
    return sieve && (sieve->planes || sieve->pairs);
}

static bool suits(const struct nic_image *tables, struct weir_span literals)
{
    for (uint32_t i = 0; i < literals.count; i++)
        if (tables->literal[literals.first + i].length - SHORTEST_LITERAL >
            NIC_LITERAL_BYTES - SHORTEST_LITERAL)
            return false;
    return literals.count <= MOST_LITERALS && __builtin_cpu_supports("avx2") &&
           __builtin_cpu_supports("bmi") && __builtin_cpu_supports("bmi2");
}

static bool depends_on_direction(const struct nic_image *tables, struct weir_span literals)
{
    for (uint32_t i = 0; i < literals.count; i++)
        if (needs_of(tables, &tables->literal[literals.first + i]) & DIRECTIONS)
            return literals.count > FEW_LITERALS;
    return false;
}

static bool make(const struct nic_image *tables, bool may_be_wide, struct sieve **sieves)
{
    bool is_made = true;

    *sieves = NULL;
    /* Backwards, so that TCP's are first in the list. */
    for (uint32_t i = tables->lexicon_count; is_made && i--;) {
        const struct nic_lexicon *lexicon = &tables->lexicon[i];

        if (!suits(tables, lexicon->literals))
            continue;
        is_made = depends_on_direction(tables, lexicon->literals)
                      ? prepend(tables, lexicon, WEIR_FACT_TO_SERVER, may_be_wide, sieves) &&
                            prepend(tables, lexicon, WEIR_FACT_TO_CLIENT, may_be_wide, sieves)
                      : prepend(tables, lexicon, 0, may_be_wide, sieves);
    }
    if (!is_made) {
        sieves_free(*sieves);
        *sieves = NULL;
    }
    return is_made;
}

void sieves_free(struct sieve *sieves)
{
    for (struct sieve *next; sieves; sieves = next) {
        next = sieves->next;
        sieve_planes_free(sieves->planes);
        free(sieves->pairs);
        free(sieves);
    }
}
#else
static bool make(const struct nic_image *tables, bool may_be_wide, struct sieve **sieves)
{
    (void)tables, (void)may_be_wide;
    *sieves = NULL;
    return true;
}

void sieves_free(struct sieve *sieves)
{
    (void)sieves;
}
#endif

bool sieves_make(const struct nic_image *tables, struct sieve **sieves)
{
    return make(tables, true, sieves);
}

bool sieves_make_narrow(const struct nic_image *tables, struct sieve **sieves)
{
    return make(tables, false, sieves);
}
