/* A table's entries and their lookup structure. It is built whole, and never edited. */
#ifndef WEIR_P4_TABLE_H
#define WEIR_P4_TABLE_H

#include "targets/dpdk/p4/description.h"
#include "targets/dpdk/p4/mask_groups.h"
#include "targets/dpdk/p4/prefix_map.h"

/* All zeros is an empty table. */
struct p4_table {
    struct p4_rows rows;
    struct p4_prefix_map prefix_map;
    struct p4_mask_groups mask_groups;
};

/*
 * Fills an empty `table` with the rows of `old` and at least one added row. Returns NULL or the
 * error; the table must be freed in either case.
 */
const char *p4_table_build(struct p4_table *table, const struct p4_table_description *description,
                           const struct p4_table *old, const struct p4_rows *added);
void p4_table_free(struct p4_table *table);

#endif
