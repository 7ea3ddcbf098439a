#include "targets/dpdk/p4/mask_groups.h"

#include <stdlib.h>

enum {
    MIN_SLOTS = 16,
    SLOTS_PER_ROW = 4,
};

static int compare_masks(const uint64_t *left, const uint64_t *right, size_t key_words)
{
    return p4_compare_words(left + key_words, right + key_words, key_words);
}

static int by_mask(const void *left, const void *right, void *key_words)
{
    return compare_masks(*(const uint64_t *const *)left, *(const uint64_t *const *)right,
                         *(const size_t *)key_words);
}

/* Ties fall to the masks, so that the order does not depend on the C library's sort. */
static int by_falling_priority(const void *left, const void *right, void *key_words)
{
    const struct p4_mask_group *first = left;
    const struct p4_mask_group *second = right;

    if (first->top_priority != second->top_priority)
        return first->top_priority > second->top_priority ? -1 : 1;
    return p4_compare_words(second->mask, first->mask, *(const size_t *)key_words);
}

static void admit(struct p4_gate *gate, const uint64_t *row)
{
    if (row[0] == 0)
        gate->is_open = true;
    else
        gate->bits |= UINT64_C(1) << (63 - __builtin_clzll(row[0]));
}

static bool fill_group(struct p4_mask_group *group, const uint64_t *const *rows, size_t count,
                       size_t key_words)
{
    size_t slot_count = MIN_SLOTS;
    size_t priority = p4_priority_at(key_words);

    while (slot_count < SLOTS_PER_ROW * count)
        slot_count *= 2;
    *group = (struct p4_mask_group){
        .mask = rows[0] + key_words,
        .slots = calloc(slot_count, sizeof *group->slots),
        .last_slot = slot_count - 1,
    };
    if (!group->slots)
        return false;

    for (size_t i = 0; i < count; i++) {
        const uint64_t **slot = p4_mask_group_slot(group, rows[i], key_words);

        admit(&group->gate, rows[i]);
        if (!*slot || *slot < rows[i])
            *slot = rows[i];
        if (group->top_priority < rows[i][priority])
            group->top_priority = rows[i][priority];
    }
    return true;
}

static bool fill_groups(struct p4_mask_groups *groups, const uint64_t *const *sorted, size_t count,
                        size_t key_words)
{
    size_t mask_count = 1;

    for (size_t i = 1; i < count; i++)
        mask_count += compare_masks(sorted[i - 1], sorted[i], key_words) != 0;
    groups->groups = calloc(mask_count, sizeof *groups->groups);
    if (!groups->groups)
        return false;

    for (size_t first = 0, end = 1; first < count; first = end++) {
        while (end < count && compare_masks(sorted[first], sorted[end], key_words) == 0)
            end++;
        if (!fill_group(&groups->groups[groups->count++], &sorted[first], end - first, key_words))
            return false;
    }
    qsort_r(groups->groups, groups->count, sizeof *groups->groups, by_falling_priority, &key_words);
    return true;
}

bool p4_mask_groups_build(struct p4_mask_groups *groups, const struct p4_rows *rows)
{
    for (size_t i = 0; i < rows->count; i++) {
        uint64_t *row = p4_row(rows, i);
        bool hides = i > 0 && !p4_compare_words(row - rows->row_words, row, 2 * rows->key_words);

        row[p4_fallback_at(rows->key_words)] = hides ? rows->row_words : 0;
        admit(&groups->gate, row);
    }

    const uint64_t **sorted = p4_rows_sorted(rows, by_mask, &rows->key_words);
    bool built = sorted && fill_groups(groups, sorted, rows->count, rows->key_words);

    free(sorted);
    return built;
}

void p4_mask_groups_free(struct p4_mask_groups *groups)
{
    for (size_t i = 0; i < groups->count; i++)
        free(groups->groups[i].slots);
    free(groups->groups);
}
