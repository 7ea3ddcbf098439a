/*
 * A table's entries, each a row of 64-bit words: key, mask, priority, removal, fallback,
 * cell, action, and in a table with ranges the lowest and the highest key.
 *
 * A key is its fields joined and left-aligned, most significant word first, with an LPM field last.
 * An action is its index in the table's action list, then a word for each parameter, or two (high
 * first) for one wider than a word. A range field has no bits in the mask.
 *
 * The removal is the number of the first version that lacks the row, or 0. The fallback says how
 * many words earlier the row lies that matches next best, if there is one with a shorter prefix or
 * with the same key and mask. The cell is the row's index in direct counters and meters.
 */
#ifndef WEIR_P4_ROWS_H
#define WEIR_P4_ROWS_H

#include <stddef.h>
#include <stdint.h>

#include "targets/dpdk/p4/description.h"

/* Lookups take `key_words` as a constant, and must be inlined for their loops to unroll. */
#define P4_LOOKUP static inline __attribute__((always_inline))

struct p4_rows {
    uint64_t *words;
    size_t count;
    size_t capacity;
    size_t key_words;
    size_t row_words;
};

static inline uint64_t *p4_row(const struct p4_rows *rows, size_t index)
{
    return rows->words + index * rows->row_words;
}

static inline size_t p4_priority_at(size_t key_words)
{
    return 2 * key_words;
}

static inline size_t p4_removal_at(size_t key_words)
{
    return 2 * key_words + 1;
}

static inline size_t p4_fallback_at(size_t key_words)
{
    return 2 * key_words + 2;
}

static inline size_t p4_cell_at(size_t key_words)
{
    return 2 * key_words + 3;
}

static inline size_t p4_action_at(size_t key_words)
{
    return 2 * key_words + 4;
}

static inline size_t p4_bounds_at(const struct p4_table_description *table)
{
    return p4_action_at(table->key_words) + table->action_words;
}

static inline size_t p4_bounds_words(const struct p4_table_description *table)
{
    return table->kind == P4_MATCH_RANGE ? 2 * table->key_words : 0;
}

static inline uint64_t p4_cell_of_action(const uint64_t *action)
{
    return action[-1];
}

static inline bool p4_row_covers(const uint64_t *row, const uint64_t *key, size_t key_words)
{
    for (size_t i = 0; i < key_words; i++)
        if ((key[i] & row[key_words + i]) != row[i])
            return false;
    return true;
}

static inline int p4_compare_words(const uint64_t *left, const uint64_t *right, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (left[i] != right[i])
            return left[i] < right[i] ? -1 : 1;
    return 0;
}

/* Orders rows by what identifies them: key, mask, priority and bounds. */
int p4_compare_identities(const uint64_t *left, const uint64_t *right,
                          const struct p4_table_description *table);

/* No rows yet. */
struct p4_rows p4_rows_for(const struct p4_table_description *table);

/* Adds a copy of `row`, which is not one of these. NULL when out of memory. */
uint64_t *p4_rows_append(struct p4_rows *rows, const uint64_t *row);

/* The one of these rows, which are in order, that has the identity of `like`, or NULL. */
uint64_t *p4_rows_find(const struct p4_rows *rows, const uint64_t *like,
                       const struct p4_table_description *table);

/*
 * An array of pointers to the rows, for the caller to free. `compare` gets two pointers into it,
 * and the context. NULL when out of memory.
 */
const uint64_t **p4_rows_sorted(const struct p4_rows *rows,
                                int (*compare)(const void *, const void *, void *),
                                const void *context);

#endif
