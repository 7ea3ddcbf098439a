/*
 * One version of a table. Most rows are in a base, which later versions share. A small change only
 * marks the base's rows that it removes, and rebuilds a small layer of recent rows.
 */
#ifndef WEIR_P4_TABLE_H
#define WEIR_P4_TABLE_H

#include "targets/dpdk/p4/mask_groups.h"
#include "targets/dpdk/p4/prefix_map.h"

/* Rows in order, and their lookup structure. All zeros is an empty layer. */
struct p4_layer {
    struct p4_rows rows;
    struct p4_prefix_map prefix_map;
    struct p4_mask_groups mask_groups;
};

/* All zeros is an empty table. */
struct p4_table {
    size_t count;
    /* Changes since the base was built. With none, the base alone answers a lookup. */
    size_t edits;
    struct p4_layer base;
    struct p4_layer recent;
};

/* Builds the lookup structure for the layer's rows. False when out of memory. */
bool p4_layer_index(struct p4_layer *layer, enum p4_match_kind kind);
void p4_layer_free(struct p4_layer *layer);

/* The lookup for a table with edits or ranges. Gives the action, or NULL. */
const uint64_t *p4_table_search(const struct p4_table *table,
                                const struct p4_table_description *description, const uint64_t *key,
                                uint64_t version);

/* The row of the newest version that has the identity of `like`, or NULL. */
uint64_t *p4_table_row(const struct p4_table *table, const struct p4_table_description *description,
                       const uint64_t *like);

#endif
