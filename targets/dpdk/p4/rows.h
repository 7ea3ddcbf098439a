/*
 * A table's entries, each a row of 64-bit words: key, mask, priority, action.
 *
 * A key is its fields joined and left-aligned, most significant word first, with an LPM field last.
 * An action is its index in the table's action list, then a word for each parameter, or two (high
 * first) for one wider than a word.
 */
#ifndef WEIR_P4_ROWS_H
#define WEIR_P4_ROWS_H

#include <stddef.h>
#include <stdint.h>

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

static inline size_t p4_action_at(size_t key_words)
{
    return 2 * key_words + 1;
}

static inline int p4_compare_words(const uint64_t *left, const uint64_t *right, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (left[i] != right[i])
            return left[i] < right[i] ? -1 : 1;
    return 0;
}

/* Adds a row of zeros. NULL when out of memory. */
uint64_t *p4_rows_append(struct p4_rows *rows);

/*
 * An array of pointers to the rows, of which there are some, for the caller to free. `compare`
 * gets two pointers into it and a pointer to `key_words`. NULL when out of memory.
 */
const uint64_t **p4_rows_sorted(const struct p4_rows *rows,
                                int (*compare)(const void *, const void *, void *));

#endif
