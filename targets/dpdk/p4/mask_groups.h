/*
 * Ternary match by tuple-space search: a hash table for each distinct mask, tried in order of
 * priority. An exact table is the case of one mask.
 */
#ifndef WEIR_P4_MASK_GROUPS_H
#define WEIR_P4_MASK_GROUPS_H

#include <stdbool.h>

#include "targets/dpdk/p4/bytes.h"
#include "targets/dpdk/p4/rows.h"

/*
 * Turns keys away by their first word, before any hashing. It works when each row demands some set
 * bit there, such as a class or an id, and most keys have none.
 */
struct p4_gate {
    uint64_t bits;
    bool is_open;
};

static inline bool p4_gate_admits(struct p4_gate gate, uint64_t first_word)
{
    return ((gate.bits & first_word) | gate.is_open) != 0;
}

struct p4_mask_group {
    struct p4_gate gate;
    const uint64_t *mask;
    uint64_t top_priority;
    /* Rows, by linear probing. Most slots are empty, so a miss seldom reads a row. */
    const uint64_t **slots;
    size_t last_slot;
};

struct p4_mask_groups {
    struct p4_gate gate;
    struct p4_mask_group *groups;
    size_t count;
};

/* The rows are in order, outlive the groups, and get their fallbacks. False when out of memory. */
bool p4_mask_groups_build(struct p4_mask_groups *groups, const struct p4_rows *rows);
void p4_mask_groups_free(struct p4_mask_groups *groups);

/*
 * The slot of the row that matches, or else the empty slot where it would be. The hash needs no
 * secret, because packets add no entries.
 */
P4_LOOKUP const uint64_t **p4_mask_group_slot(const struct p4_mask_group *group,
                                              const uint64_t *key, size_t key_words)
{
    uint64_t hash = 0;

    for (size_t i = 0; i < key_words; i++) {
        p4_uint128 product = (p4_uint128)(hash ^ (key[i] & group->mask[i])) * 0x9e3779b97f4a7c15U;

        hash = (uint64_t)product ^ (uint64_t)(product >> 64);
    }
    for (hash ^= hash >> 32;; hash++) {
        const uint64_t **slot = &group->slots[hash & group->last_slot];
        uint64_t difference = 0;

        if (!*slot)
            return slot;
        for (size_t i = 0; i < key_words; i++)
            difference |= (key[i] & group->mask[i]) ^ (*slot)[i];
        if (difference == 0)
            return slot;
    }
}

P4_LOOKUP const uint64_t *p4_mask_groups_find(const struct p4_mask_groups *groups,
                                              const uint64_t *key, size_t key_words)
{
    const uint64_t *action = NULL;
    uint64_t priority_to_win = 0;

    if (!p4_gate_admits(groups->gate, key[0]))
        return NULL;
    for (size_t i = 0; i < groups->count && groups->groups[i].top_priority >= priority_to_win;
         i++) {
        /* Hashing one word costs no more than the gate does. */
        if (key_words > 1 && !p4_gate_admits(groups->groups[i].gate, key[0]))
            continue;

        const uint64_t *row = *p4_mask_group_slot(&groups->groups[i], key, key_words);

        if (row && row[p4_priority_at(key_words)] >= priority_to_win) {
            action = row + p4_action_at(key_words);
            priority_to_win = row[p4_priority_at(key_words)] + 1;
        }
    }
    return action;
}

/* For a table whose rows all have one mask. */
P4_LOOKUP const uint64_t *p4_exact_find(const struct p4_mask_groups *groups, const uint64_t *key,
                                        size_t key_words)
{
    const uint64_t *row = *p4_mask_group_slot(groups->groups, key, key_words);

    return row ? row + p4_action_at(key_words) : NULL;
}

#endif
