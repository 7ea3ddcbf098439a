#include "targets/dpdk/p4/rows.h"

#include <stdlib.h>
#include <string.h>

uint64_t *p4_rows_append(struct p4_rows *rows)
{
    size_t row_bytes = rows->row_words * sizeof *rows->words;

    if (rows->count == rows->capacity) {
        size_t capacity = 2 * rows->capacity + 1;
        uint64_t *words = reallocarray(rows->words, capacity, row_bytes);

        if (!words)
            return NULL;
        rows->words = words;
        rows->capacity = capacity;
    }
    return memset(p4_row(rows, rows->count++), 0, row_bytes);
}

const uint64_t **p4_rows_sorted(const struct p4_rows *rows,
                                int (*compare)(const void *, const void *, void *))
{
    size_t key_words = rows->key_words;
    const uint64_t **sorted = calloc(rows->count, sizeof *sorted);

    if (!sorted)
        return NULL;
    for (size_t i = 0; i < rows->count; i++)
        sorted[i] = p4_row(rows, i);
    qsort_r(sorted, rows->count, sizeof *sorted, compare, &key_words);
    return sorted;
}
