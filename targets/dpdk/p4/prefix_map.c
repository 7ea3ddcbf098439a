#include "targets/dpdk/p4/prefix_map.h"

#include <stdlib.h>
#include <string.h>

#include "targets/dpdk/p4/program.h"

enum {
    MIN_INDEX_BITS = 10,
    MAX_INDEX_BITS = 17,
};

/* A pass over the prefixes in key order. */
struct sweep {
    struct p4_prefix_map *map;
    size_t key_words;
    size_t range_count;
    /* The rows whose prefixes cover the current key, shortest first. */
    const uint64_t *open[64 * P4_KEY_WORDS + 1];
    size_t open_count;
};

/* From `start` on, the longest open prefix applies. */
static void begin_range(struct sweep *sweep, const uint64_t *start)
{
    size_t words = sweep->key_words;
    uint64_t *starts = sweep->map->starts;
    size_t range = sweep->range_count - 1;

    if (p4_compare_words(&starts[range * words], start, words) != 0)
        range = sweep->range_count++;
    memcpy(&starts[range * words], start, words * sizeof *start);
    sweep->map->actions[range] =
        sweep->open_count ? sweep->open[sweep->open_count - 1] + p4_action_at(words) : NULL;
}

static void close_longest_prefix(struct sweep *sweep)
{
    const uint64_t *row = sweep->open[--sweep->open_count];
    uint64_t after[P4_KEY_WORDS] = {0};
    bool carry = true;

    for (size_t i = sweep->key_words; i-- > 0;) {
        after[i] = (row[i] | ~row[sweep->key_words + i]) + carry;
        carry = carry && after[i] == 0;
    }
    /* A carry out of the top means that the prefix reaches the end of the key space. */
    if (!carry)
        begin_range(sweep, after);
}

static size_t flatten(struct p4_prefix_map *map, const struct p4_rows *rows)
{
    struct sweep sweep = {.map = map, .key_words = rows->key_words, .range_count = 1};

    for (size_t i = 0; i < rows->count; i++) {
        uint64_t *row = p4_row(rows, i);

        while (sweep.open_count &&
               !p4_row_covers(sweep.open[sweep.open_count - 1], row, rows->key_words))
            close_longest_prefix(&sweep);
        row[p4_fallback_at(rows->key_words)] =
            sweep.open_count ? row - sweep.open[sweep.open_count - 1] : 0;
        sweep.open[sweep.open_count++] = row;
        begin_range(&sweep, row);
    }
    while (sweep.open_count)
        close_longest_prefix(&sweep);
    return sweep.range_count;
}

static bool build_bitmap(struct p4_prefix_map *map, const struct p4_rows *rows, unsigned bits)
{
    map->bitmap_shift = 64 - bits;
    map->bitmap = calloc(((size_t)1 << bits) / 64, sizeof *map->bitmap);
    if (!map->bitmap)
        return false;

    /* The rows are in key order, so no bit needs setting twice. */
    uint64_t top = 0;

    for (size_t i = 0; i < rows->count; i++) {
        const uint64_t *row = p4_row(rows, i);
        uint64_t first = row[0] >> map->bitmap_shift;
        uint64_t last = (row[0] | ~row[rows->key_words]) >> map->bitmap_shift;

        for (top = top > first ? top : first; top <= last; top++)
            map->bitmap[top / 64] |= UINT64_C(1) << top % 64;
    }
    return true;
}

static bool build_index(struct p4_prefix_map *map, size_t range_count, size_t key_words,
                        unsigned bits)
{
    size_t buckets = (size_t)1 << bits;

    map->index = malloc((buckets + 1) * sizeof *map->index);
    if (!map->index)
        return false;

    uint64_t lowest[P4_KEY_WORDS] = {0};
    size_t range = 0;

    for (size_t bucket = 0; bucket < buckets; bucket++) {
        lowest[0] = (uint64_t)bucket << (64 - bits);
        while (range + 1 < range_count &&
               p4_compare_words(&map->starts[(range + 1) * key_words], lowest, key_words) <= 0)
            range++;
        map->index[bucket] = (uint32_t)range;
    }
    map->index[buckets] = (uint32_t)(range_count - 1);
    return true;
}

bool p4_prefix_map_build(struct p4_prefix_map *map, const struct p4_rows *rows)
{
    size_t most_ranges = 2 * rows->count + 1;

    map->starts = calloc(most_ranges * rows->key_words, sizeof *map->starts);
    map->actions = calloc(most_ranges, sizeof *map->actions);
    if (!map->starts || !map->actions)
        return false;

    size_t range_count = flatten(map, rows);
    unsigned index_bits = MIN_INDEX_BITS;

    while (index_bits < MAX_INDEX_BITS && ((size_t)1 << index_bits) < 2 * range_count)
        index_bits++;
    return build_index(map, range_count, rows->key_words, index_bits) &&
           build_bitmap(map, rows, index_bits + P4_BITMAP_EXTRA_BITS);
}

void p4_prefix_map_free(struct p4_prefix_map *map)
{
    free(map->bitmap);
    free(map->index);
    free(map->starts);
    free(map->actions);
}
