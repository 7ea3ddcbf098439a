#include "targets/dpdk/p4/table.h"

#include <stdlib.h>
#include <string.h>

/* A row's identity is its key, mask and priority. */
static int compare_identities(const uint64_t *left, const uint64_t *right, size_t key_words)
{
    return p4_compare_words(left, right, p4_action_at(key_words));
}

static int by_identity_then_age(const void *left, const void *right, void *key_words)
{
    const uint64_t *first = *(const uint64_t *const *)left;
    const uint64_t *second = *(const uint64_t *const *)right;
    int order = compare_identities(first, second, *(const size_t *)key_words);

    return order ? order : (first > second) - (first < second);
}

/* Keeps the order of identities, and of each identity the newest row. */
static void merge(struct p4_rows *merged, const struct p4_rows *old, const uint64_t *const *added,
                  size_t added_count)
{
    size_t key_words = merged->key_words;
    size_t next_old = 0;
    size_t next_added = 0;

    while (next_old < old->count || next_added < added_count) {
        bool take_old =
            next_added == added_count ||
            (next_old < old->count &&
             compare_identities(p4_row(old, next_old), added[next_added], key_words) <= 0);
        const uint64_t *row = take_old ? p4_row(old, next_old++) : added[next_added++];

        if (!merged->count || compare_identities(p4_row(merged, merged->count - 1), row, key_words))
            merged->count++;
        memcpy(p4_row(merged, merged->count - 1), row, merged->row_words * sizeof *row);
    }
}

static bool merge_rows(struct p4_rows *merged, const struct p4_rows *old,
                       const struct p4_rows *added)
{
    const uint64_t **sorted = p4_rows_sorted(added, by_identity_then_age);

    if (!sorted)
        return false;
    *merged = (struct p4_rows){
        .capacity = old->count + added->count,
        .key_words = added->key_words,
        .row_words = added->row_words,
    };
    merged->words = calloc(merged->capacity * merged->row_words, sizeof *merged->words);
    if (merged->words)
        merge(merged, old, sorted, added->count);
    free(sorted);
    return merged->words != NULL;
}

const char *p4_table_build(struct p4_table *table, const struct p4_table_description *description,
                           const struct p4_table *old, const struct p4_rows *added)
{
    if (!merge_rows(&table->rows, &old->rows, added))
        return "out of memory";
    if (table->rows.count > description->size)
        return "more entries than its size allows";

    bool built = description->kind == P4_MATCH_LPM
                     ? p4_prefix_map_build(&table->prefix_map, &table->rows)
                     : p4_mask_groups_build(&table->mask_groups, &table->rows);

    return built ? NULL : "out of memory";
}

void p4_table_free(struct p4_table *table)
{
    p4_prefix_map_free(&table->prefix_map);
    p4_mask_groups_free(&table->mask_groups);
    free(table->rows.words);
}
