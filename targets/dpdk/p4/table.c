#include "targets/dpdk/p4/table.h"

#include <stdlib.h>

struct search {
    const struct p4_table_description *table;
    const uint64_t *key;
    uint64_t version;
    const uint64_t *best;
};

bool p4_layer_index(struct p4_layer *layer, enum p4_match_kind kind)
{
    if (layer->rows.count == 0)
        return true;
    return kind == P4_MATCH_LPM ? p4_prefix_map_build(&layer->prefix_map, &layer->rows)
                                : p4_mask_groups_build(&layer->mask_groups, &layer->rows);
}

void p4_layer_free(struct p4_layer *layer)
{
    p4_prefix_map_free(&layer->prefix_map);
    p4_mask_groups_free(&layer->mask_groups);
    free(layer->rows.words);
    *layer = (struct p4_layer){0};
}

static p4_uint128 field_of(const uint64_t *key, const struct p4_field_description *field)
{
    unsigned end = field->offset + field->width;
    size_t word = (end - 1) / 64;
    unsigned spare_bits = (64 - end % 64) % 64;
    p4_uint128 value = key[word] >> spare_bits;

    for (unsigned taken = 64 - spare_bits; taken < field->width; taken += 64)
        value |= (p4_uint128)key[--word] << taken;
    return value & p4_ones(field->width);
}

static bool is_in_bounds(const struct search *search, const uint64_t *row)
{
    const struct p4_table_description *table = search->table;
    const uint64_t *lowest = row + p4_bounds_at(table);

    for (size_t i = 0; i < table->field_count; i++) {
        const struct p4_field_description *field = &table->fields[i];

        if (field->kind != P4_MATCH_RANGE)
            continue;

        p4_uint128 value = field_of(search->key, field);

        if (value < field_of(lowest, field) || value > field_of(lowest + table->key_words, field))
            return false;
    }
    return true;
}

static bool applies(const struct search *search, const uint64_t *row)
{
    uint64_t removal =
        __atomic_load_n(&row[p4_removal_at(search->table->key_words)], __ATOMIC_RELAXED);

    return (removal == 0 || removal > search->version) &&
           (search->table->kind != P4_MATCH_RANGE || is_in_bounds(search, row));
}

static bool is_better(const struct search *search, const uint64_t *row)
{
    size_t words = search->table->key_words;

    if (!search->best)
        return true;
    if (search->table->kind == P4_MATCH_LPM)
        return p4_compare_words(row + words, search->best + words, words) > 0;
    return row[p4_priority_at(words)] > search->best[p4_priority_at(words)];
}

/* Considers the first row that applies, of this one and its fallbacks. */
static void consider(struct search *search, const uint64_t *row)
{
    while (!applies(search, row)) {
        uint64_t distance = row[p4_fallback_at(search->table->key_words)];

        if (distance == 0)
            return;
        row -= distance;
    }
    if (is_better(search, row))
        search->best = row;
}

static void search_layer(struct search *search, const struct p4_layer *layer)
{
    size_t words = search->table->key_words;

    if (layer->rows.count == 0)
        return;
    if (search->table->kind == P4_MATCH_LPM) {
        const uint64_t *action = p4_prefix_map_find(&layer->prefix_map, search->key, words);

        if (action)
            consider(search, action - p4_action_at(words));
        return;
    }
    for (size_t i = 0; i < layer->mask_groups.count; i++) {
        const struct p4_mask_group *group = &layer->mask_groups.groups[i];

        if (search->best && search->best[p4_priority_at(words)] >= group->top_priority)
            return;
        if (!p4_gate_admits(group->gate, search->key[0]))
            continue;

        const uint64_t *row = *p4_mask_group_slot(group, search->key, words);

        if (row)
            consider(search, row);
    }
}

const uint64_t *p4_table_search(const struct p4_table *table,
                                const struct p4_table_description *description, const uint64_t *key,
                                uint64_t version)
{
    struct search search = {description, key, version, NULL};

    search_layer(&search, &table->base);
    search_layer(&search, &table->recent);
    return search.best ? search.best + p4_action_at(description->key_words) : NULL;
}

uint64_t *p4_table_row(const struct p4_table *table, const struct p4_table_description *description,
                       const uint64_t *like)
{
    uint64_t *row = p4_rows_find(&table->recent.rows, like, description);

    if (!row)
        row = p4_rows_find(&table->base.rows, like, description);
    return row && row[p4_removal_at(description->key_words)] == 0 ? row : NULL;
}
