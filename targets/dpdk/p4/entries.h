/* Decodes and checks the entries that control_plane/p4_entries.py encodes. */
#ifndef WEIR_P4_ENTRIES_H
#define WEIR_P4_ENTRIES_H

#include "targets/dpdk/p4/description.h"
#include "targets/dpdk/p4/program.h"

struct p4_entry {
    /* NULL when the entry names no table of this program. */
    const struct p4_table_description *table;
    bool is_default;
    /* Laid out as rows.h says. */
    uint64_t row[2 * P4_KEY_WORDS + 1 + P4_ACTION_WORDS];
};

struct p4_entry_reader {
    const uint8_t *next;
    size_t left;
    /* The first thing that was wrong. */
    const char *error;
};

/* Returns false when it sets the reader's error. */
bool p4_entry_read(struct p4_entry_reader *reader, struct p4_entry *entry);

#endif
