#include "targets/dpdk/p4/table_edit.h"

#include <stdlib.h>

enum {
    /* A smaller table is always rebuilt, so that its lookups never slow down. */
    MIN_LAYERED_ROWS = 256,
    /* Edits up to the root of this many times the rows balance the two costs of rebuilding. */
    EDITS_SQUARED_PER_ROW = 4,
};

static const char out_of_memory[] = "out of memory";

void p4_table_edit_begin(struct p4_table_edit *edit, const struct p4_table_description *description,
                         const struct p4_table *old, struct p4_cell_pool pool)
{
    *edit = (struct p4_table_edit){
        .description = description,
        .old = old,
        .next = {.count = old->count, .recent.rows = p4_rows_for(description)},
        .pool = pool,
        .changes = p4_rows_for(description),
    };
}

static bool is_removed(const struct p4_table_edit *edit, const uint64_t *row)
{
    return row[p4_removal_at(edit->description->key_words)] != 0;
}

bool p4_table_edit_set(struct p4_table_edit *edit, const uint64_t *row)
{
    return p4_rows_append(&edit->changes, row) != NULL;
}

bool p4_table_edit_delete(struct p4_table_edit *edit, const uint64_t *like)
{
    uint64_t *row = p4_rows_append(&edit->changes, like);

    if (row)
        row[p4_removal_at(edit->description->key_words)] = 1;
    return row != NULL;
}

static bool clear_layer(struct p4_table_edit *edit, const struct p4_rows *rows,
                        const uint64_t *pattern)
{
    for (size_t i = 0; i < rows->count; i++)
        if (p4_row_covers(pattern, p4_row(rows, i), rows->key_words) &&
            !p4_table_edit_delete(edit, p4_row(rows, i)))
            return false;
    return true;
}

bool p4_table_edit_clear(struct p4_table_edit *edit, const uint64_t *pattern)
{
    size_t words = edit->description->key_words;

    for (size_t i = 0; i < edit->changes.count; i++)
        if (p4_row_covers(pattern, p4_row(&edit->changes, i), words))
            p4_row(&edit->changes, i)[p4_removal_at(words)] = 1;
    return clear_layer(edit, &edit->old->base.rows, pattern) &&
           clear_layer(edit, &edit->old->recent.rows, pattern);
}

static int by_identity_then_age(const void *left, const void *right, void *description)
{
    const uint64_t *first = *(const uint64_t *const *)left;
    const uint64_t *second = *(const uint64_t *const *)right;
    int order = p4_compare_identities(first, second, description);

    return order ? order : (first > second) - (first < second);
}

static bool reserve(struct p4_rows *rows, size_t capacity)
{
    rows->words = reallocarray(NULL, capacity + 1, rows->row_words * sizeof *rows->words);
    rows->capacity = capacity + 1;
    return rows->words != NULL;
}

static uint32_t take_cell(struct p4_cell_pool *pool)
{
    return pool->spare_count ? pool->spare[--pool->spare_count] : pool->first_unused++;
}

/* `earlier` is the recent row that the change is for, if there is one. */
static void apply(struct p4_table_edit *edit, const uint64_t *change, const uint64_t *earlier)
{
    size_t cell = p4_cell_at(edit->description->key_words);

    if (!earlier) {
        uint64_t *in_base = p4_rows_find(&edit->old->base.rows, change, edit->description);

        if (in_base && !is_removed(edit, in_base))
            earlier = edit->outdated[edit->outdated_count++] = in_base;
    }
    if (!is_removed(edit, change)) {
        uint64_t *row = p4_rows_append(&edit->next.recent.rows, change);

        edit->next.count += !earlier;
        if (edit->description->has_cells)
            row[cell] = earlier ? earlier[cell] : take_cell(&edit->pool);
    } else if (earlier) {
        edit->next.count--;
        if (edit->description->has_cells)
            edit->freed_cells[edit->freed_count++] = (uint32_t)earlier[cell];
    }
}

/* Merges the newest change of each identity into the recent rows. */
static void merge_changes(struct p4_table_edit *edit, const uint64_t *const *sorted)
{
    const struct p4_rows *old = &edit->old->recent.rows;
    size_t next_old = 0;

    for (size_t i = 0; i < edit->changes.count; i++) {
        if (i + 1 < edit->changes.count &&
            !p4_compare_identities(sorted[i], sorted[i + 1], edit->description))
            continue;

        const uint64_t *earlier = NULL;

        for (; next_old < old->count && !earlier; next_old++) {
            int order = p4_compare_identities(p4_row(old, next_old), sorted[i], edit->description);

            if (order > 0)
                break;
            if (order == 0)
                earlier = p4_row(old, next_old);
            else
                p4_rows_append(&edit->next.recent.rows, p4_row(old, next_old));
        }
        apply(edit, sorted[i], earlier);
    }
    while (next_old < old->count)
        p4_rows_append(&edit->next.recent.rows, p4_row(old, next_old++));
}

/* Makes one base of the recent rows and what is left of the old base. */
static bool fold(struct p4_table_edit *edit)
{
    const struct p4_rows *old = &edit->old->base.rows;
    const struct p4_rows *recent = &edit->next.recent.rows;
    struct p4_rows *merged = &edit->next.base.rows;
    size_t next_recent = 0;
    size_t next_outdated = 0;

    edit->has_new_base = true;
    *merged = p4_rows_for(edit->description);
    if (!reserve(merged, edit->next.count))
        return false;
    for (size_t i = 0; i < old->count; i++) {
        const uint64_t *row = p4_row(old, i);

        while (next_recent < recent->count &&
               p4_compare_identities(p4_row(recent, next_recent), row, edit->description) < 0)
            p4_rows_append(merged, p4_row(recent, next_recent++));
        if (next_outdated < edit->outdated_count && edit->outdated[next_outdated] == row)
            next_outdated++;
        else if (!is_removed(edit, row))
            p4_rows_append(merged, row);
    }
    while (next_recent < recent->count)
        p4_rows_append(merged, p4_row(recent, next_recent++));
    p4_layer_free(&edit->next.recent);
    return p4_layer_index(&edit->next.base, edit->description->kind);
}

const char *p4_table_edit_prepare(struct p4_table_edit *edit, bool folds)
{
    size_t count = edit->changes.count;

    edit->outdated = calloc(count + 1, sizeof *edit->outdated);
    edit->freed_cells = calloc(count + 1, sizeof *edit->freed_cells);
    if (!edit->outdated || !edit->freed_cells ||
        !reserve(&edit->next.recent.rows, edit->old->recent.rows.count + count))
        return out_of_memory;

    const uint64_t **sorted =
        p4_rows_sorted(&edit->changes, by_identity_then_age, edit->description);

    if (!sorted)
        return out_of_memory;
    merge_changes(edit, sorted);
    free(sorted);
    if (edit->next.count > edit->description->size)
        return "more entries than its size allows";

    size_t edits = edit->old->edits + count;

    if (folds || edit->next.count < MIN_LAYERED_ROWS ||
        edits * edits > EDITS_SQUARED_PER_ROW * edit->next.count)
        return fold(edit) ? NULL : out_of_memory;
    edit->next.edits = edits;
    edit->next.base = edit->old->base;
    return p4_layer_index(&edit->next.recent, edit->description->kind) ? NULL : out_of_memory;
}

struct p4_cell_pool p4_table_edit_commit(struct p4_table_edit *edit, uint64_t version)
{
    size_t removal = p4_removal_at(edit->description->key_words);

    edit->is_committed = true;
    for (size_t i = 0; i < edit->outdated_count; i++)
        __atomic_store_n(&edit->outdated[i][removal], version, __ATOMIC_RELAXED);
    for (size_t i = 0; i < edit->freed_count; i++)
        edit->pool.spare[edit->pool.spare_count++] = edit->freed_cells[i];
    return edit->pool;
}

void p4_table_edit_end(struct p4_table_edit *edit)
{
    struct p4_table unused = edit->is_committed ? *edit->old : edit->next;

    if (edit->has_new_base)
        p4_layer_free(&unused.base);
    p4_layer_free(&unused.recent);
    free(edit->changes.words);
    free(edit->outdated);
    free(edit->freed_cells);
}
