/* Decodes and checks what control_plane/p4_entries.py and p4_changes.py encode. */
#ifndef WEIR_P4_ENTRIES_H
#define WEIR_P4_ENTRIES_H

#include "targets/dpdk/p4/description.h"
#include "targets/dpdk/p4/program.h"

enum p4_operation {
    P4_SET,
    P4_SET_DEFAULT,
    P4_DELETE,
    P4_RESET_DEFAULT,
    P4_CLEAR,
    P4_COUNTER,
    P4_METER,
    P4_REGISTER,
    P4_CLONE_SESSION,
    P4_MULTICAST_GROUP,
};

enum {
    P4_MAX_VALUE_WORDS = 5,
    /* A port and an instance. */
    P4_REPLICA_BYTES = 4,
};

/* A change, or a read of cells. */
struct p4_entry {
    enum p4_operation operation;
    /* Either may be NULL. A direct array has both. */
    const struct p4_table_description *table;
    const struct p4_array_description *array;
    /* Laid out as rows.h says. */
    uint64_t row[4 * P4_KEY_WORDS + 4 + P4_ACTION_WORDS];
    /* Of cells or replicas. */
    uint32_t count;
    uint32_t first_index;
    uint64_t value[P4_MAX_VALUE_WORDS];
    uint32_t group;
    uint32_t max_length;
    const uint8_t *replicas;
};

struct p4_entry_reader {
    const uint8_t *next;
    size_t left;
    /* A read names cells, and has no value. */
    bool is_read;
    /* The first thing that was wrong. */
    const char *error;
};

static inline size_t p4_value_words(enum p4_operation operation)
{
    return operation == P4_METER ? P4_MAX_VALUE_WORDS : 2;
}

/* Returns false when it sets the reader's error. */
bool p4_entry_read(struct p4_entry_reader *reader, struct p4_entry *entry);

#endif
