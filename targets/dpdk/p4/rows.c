#include "targets/dpdk/p4/rows.h"

#include <stdlib.h>
#include <string.h>

int p4_compare_identities(const uint64_t *left, const uint64_t *right,
                          const struct p4_table_description *table)
{
    int order = p4_compare_words(left, right, p4_priority_at(table->key_words) + 1);
    size_t bounds = p4_bounds_at(table);

    return order ? order : p4_compare_words(left + bounds, right + bounds, p4_bounds_words(table));
}

struct p4_rows p4_rows_for(const struct p4_table_description *table)
{
    return (struct p4_rows){
        .key_words = table->key_words,
        .row_words = p4_bounds_at(table) + p4_bounds_words(table),
    };
}

uint64_t *p4_rows_find(const struct p4_rows *rows, const uint64_t *like,
                       const struct p4_table_description *table)
{
    for (size_t low = 0, end = rows->count; low < end;) {
        size_t middle = (low + end) / 2;
        int order = p4_compare_identities(p4_row(rows, middle), like, table);

        if (order == 0)
            return p4_row(rows, middle);
        if (order < 0)
            low = middle + 1;
        else
            end = middle;
    }
    return NULL;
}

uint64_t *p4_rows_append(struct p4_rows *rows, const uint64_t *row)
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
    return memcpy(p4_row(rows, rows->count++), row, row_bytes);
}

const uint64_t **p4_rows_sorted(const struct p4_rows *rows,
                                int (*compare)(const void *, const void *, void *),
                                const void *context)
{
    const uint64_t **sorted = calloc(rows->count + 1, sizeof *sorted);

    if (!sorted)
        return NULL;
    for (size_t i = 0; i < rows->count; i++)
        sorted[i] = p4_row(rows, i);
    qsort_r(sorted, rows->count, sizeof *sorted, compare, (void *)context);
    return sorted;
}
