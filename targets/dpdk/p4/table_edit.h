/* Makes a table's next version, and leaves the current one as it is until that is committed. */
#ifndef WEIR_P4_TABLE_EDIT_H
#define WEIR_P4_TABLE_EDIT_H

#include "targets/dpdk/p4/table.h"

/* Hands out the cells of direct counters and meters. They stay below twice the table's size. */
struct p4_cell_pool {
    uint32_t *spare;
    size_t spare_count;
    uint32_t first_unused;
};

struct p4_table_edit {
    const struct p4_table_description *description;
    const struct p4_table *old;
    struct p4_table next;
    struct p4_cell_pool pool;
    /* In the order given. A row with a removal deletes its like. */
    struct p4_rows changes;
    /* The rows of the old base that the changes replace or delete, in order. */
    uint64_t **outdated;
    size_t outdated_count;
    /* Those of deleted rows. */
    uint32_t *freed_cells;
    size_t freed_count;
    bool has_new_base;
    bool is_committed;
};

void p4_table_edit_begin(struct p4_table_edit *edit, const struct p4_table_description *description,
                         const struct p4_table *old, struct p4_cell_pool pool);

/* These three return false when out of memory. */
bool p4_table_edit_set(struct p4_table_edit *edit, const uint64_t *row);
bool p4_table_edit_delete(struct p4_table_edit *edit, const uint64_t *like);
/* Deletes each row whose key the pattern's key and mask cover. */
bool p4_table_edit_clear(struct p4_table_edit *edit, const uint64_t *pattern);

/* Fills in `next`, which has no edits if `folds`. Returns NULL or the error. */
const char *p4_table_edit_prepare(struct p4_table_edit *edit, bool folds);

/* `next` is about to be published in this version. Returns the pool that goes with it. */
struct p4_cell_pool p4_table_edit_commit(struct p4_table_edit *edit, uint64_t version);

/* Frees what only `next` uses or, after a commit, what only the old table used. */
void p4_table_edit_end(struct p4_table_edit *edit);

#endif
