#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "targets/dpdk/p4/entries.h"
#include "targets/dpdk/p4/state.h"

/* A load's work, kept aside until all of it has succeeded. */
struct change {
    /* The P4 source's own entries may set what is const for everyone else. */
    bool is_initial;
    uint64_t default_actions[P4_TABLE_SLOTS][P4_ACTION_WORDS];
    struct p4_rows added[P4_TABLE_SLOTS];
    struct p4_table tables[P4_TABLE_SLOTS];
};

static const char *report(struct p4_pipeline *pipeline, const struct p4_table_description *table,
                          const char *error)
{
    if (!table)
        return error;
    (void)snprintf(pipeline->error, sizeof pipeline->error, "table %s: %s", table->name, error);
    return pipeline->error;
}

static const char *add_entry(struct change *change, const struct p4_entry *entry)
{
    const struct p4_table_description *table = entry->table;
    size_t index = (size_t)(table - p4_program.tables);
    size_t action_at = p4_action_at(table->key_words);

    if (entry->is_default) {
        if (table->const_default && !change->is_initial)
            return "its default action is const";
        memcpy(change->default_actions[index], &entry->row[action_at],
               sizeof change->default_actions[index]);
        return NULL;
    }
    if (table->const_entries && !change->is_initial)
        return "its entries are const";

    struct p4_rows *added = &change->added[index];

    added->key_words = table->key_words;
    added->row_words = action_at + table->action_words;

    uint64_t *row = p4_rows_append(added);

    if (!row)
        return "out of memory";
    memcpy(row, entry->row, added->row_words * sizeof *row);
    return NULL;
}

static const char *prepare(struct p4_pipeline *pipeline, struct change *change,
                           struct p4_entry_reader *reader)
{
    memcpy(change->default_actions, pipeline->default_actions, sizeof change->default_actions);
    while (reader->left > 0) {
        struct p4_entry entry;
        const char *error =
            p4_entry_read(reader, &entry) ? add_entry(change, &entry) : reader->error;

        if (error)
            return report(pipeline, entry.table, error);
    }
    for (size_t i = 0; i < p4_program.table_count; i++) {
        if (change->added[i].count == 0)
            continue;

        const struct p4_table_description *table = &p4_program.tables[i];
        const char *error =
            p4_table_build(&change->tables[i], table, &pipeline->tables[i], &change->added[i]);

        if (error)
            return report(pipeline, table, error);
    }
    return NULL;
}

/* Leaves the replaced tables in the change, to be freed with it. */
static void commit(struct p4_pipeline *pipeline, struct change *change)
{
    memcpy(pipeline->default_actions, change->default_actions, sizeof change->default_actions);
    for (size_t i = 0; i < P4_TABLE_SLOTS; i++) {
        if (change->added[i].count > 0) {
            struct p4_table replaced = pipeline->tables[i];

            pipeline->tables[i] = change->tables[i];
            change->tables[i] = replaced;
        }
    }
}

static const char *load(struct p4_pipeline *pipeline, const void *entries, size_t size,
                        bool is_initial)
{
    struct p4_entry_reader reader = {.next = entries, .left = size};
    struct change change = {.is_initial = is_initial};
    const char *error = prepare(pipeline, &change, &reader);

    if (!error)
        commit(pipeline, &change);
    for (size_t i = 0; i < P4_TABLE_SLOTS; i++) {
        free(change.added[i].words);
        p4_table_free(&change.tables[i]);
    }
    return error;
}

const char *p4_pipeline_load(struct p4_pipeline *pipeline, const void *entries, size_t size)
{
    return load(pipeline, entries, size, false);
}

struct p4_pipeline *p4_pipeline_create(void)
{
    struct p4_pipeline *pipeline = calloc(1, sizeof *pipeline);

    if (pipeline &&
        load(pipeline, p4_program.initial_entries, p4_program.initial_entries_size, true)) {
        p4_pipeline_destroy(pipeline);
        return NULL;
    }
    return pipeline;
}

void p4_pipeline_destroy(struct p4_pipeline *pipeline)
{
    if (!pipeline)
        return;
    for (size_t i = 0; i < P4_TABLE_SLOTS; i++)
        p4_table_free(&pipeline->tables[i]);
    free(pipeline);
}

uint64_t p4_counter_read(const struct p4_pipeline *pipeline, uint32_t id, uint32_t index)
{
    for (size_t i = 0; i < p4_program.counter_count; i++) {
        const struct p4_counter_description *counter = &p4_program.counters[i];

        if (counter->id == id && index < counter->size)
            return pipeline->counter_cells[counter->first_cell + index];
    }
    return 0;
}
