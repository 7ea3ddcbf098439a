/*
 * Longest-prefix match. The prefixes are flattened into sorted ranges that cover the key space,
 * and the key's top bits index the few ranges that a binary search must still tell apart. Most
 * keys match nothing, and a bitmap small enough to stay in the cache turns those away first.
 */
#ifndef WEIR_P4_PREFIX_MAP_H
#define WEIR_P4_PREFIX_MAP_H

#include <stdbool.h>

#include "targets/dpdk/p4/rows.h"

/* The bitmap looks at this many more of a key's top bits than the index does. */
enum {
    P4_BITMAP_EXTRA_BITS = 4
};

struct p4_prefix_map {
    /* For each value of the top bits, whether any prefix covers a key that starts so. */
    uint64_t *bitmap;
    unsigned bitmap_shift;
    /* For each value of the top bits, the range that holds its lowest key. */
    uint32_t *index;
    /* For each range, its lowest key and its action, which is NULL where no prefix covers it. */
    uint64_t *starts;
    const uint64_t **actions;
};

/* The rows are in order, outlive the map, and get their fallbacks. False when out of memory. */
bool p4_prefix_map_build(struct p4_prefix_map *map, const struct p4_rows *rows);
void p4_prefix_map_free(struct p4_prefix_map *map);

P4_LOOKUP const uint64_t *p4_prefix_map_find(const struct p4_prefix_map *map, const uint64_t *key,
                                             size_t key_words)
{
    uint64_t top = key[0] >> map->bitmap_shift;

    if (!(map->bitmap[top / 64] >> top % 64 & 1))
        return NULL;

    const uint32_t *bounds = &map->index[top >> P4_BITMAP_EXTRA_BITS];
    size_t low = bounds[0];
    size_t high = bounds[1];

    while (low < high) {
        size_t middle = (low + high + 1) / 2;
        bool reached = p4_compare_words(&map->starts[middle * key_words], key, key_words) <= 0;

        low = reached ? middle : low;
        high = reached ? high : middle - 1;
    }
    return map->actions[low];
}

#endif
