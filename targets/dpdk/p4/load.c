/* A load prepares the next version aside, publishes it, and then frees what it replaced. */
#include <stdlib.h>

#include "targets/dpdk/p4/cells.h"

static const char out_of_memory[] = "out of memory";

struct load {
    struct p4_pipeline *pipeline;
    struct p4_version *old;
    struct p4_version *next;
    struct p4_entry_reader changes;
    bool is_initial;
    bool writes_cells;
    /* An edit without a description has not begun. */
    struct p4_table_edit edits[P4_TABLE_SLOTS];
};

static void begin(struct load *load, struct p4_pipeline *pipeline)
{
    load->pipeline = pipeline;
    load->old = pipeline->current;
    load->next = &pipeline->versions[load->old == &pipeline->versions[0]];
    *load->next = *load->old;
    load->next->number++;
}

static struct p4_table_edit *edit_of(struct load *load, const struct p4_table_description *table)
{
    size_t index = p4_table_index(table);

    if (!load->edits[index].description)
        p4_table_edit_begin(&load->edits[index], table, &load->old->tables[index],
                            load->pipeline->cell_pools[index]);
    return &load->edits[index];
}

static const char *change_default(struct load *load, const struct p4_entry *entry)
{
    size_t index = p4_table_index(entry->table);
    const uint64_t *action = entry->operation == P4_RESET_DEFAULT
                                 ? load->pipeline->initial_default_actions[index]
                                 : &entry->row[p4_action_at(entry->table->key_words)];

    if (entry->table->const_default && !load->is_initial)
        return "its default action is const";
    memcpy(load->next->default_actions[index], action, entry->table->action_words * sizeof *action);
    return NULL;
}

static const char *change_rows(struct load *load, const struct p4_entry *entry,
                               bool (*change)(struct p4_table_edit *, const uint64_t *))
{
    if (entry->table->const_entries && !load->is_initial)
        return "its entries are const";
    return change(edit_of(load, entry->table), entry->row) ? NULL : out_of_memory;
}

static const char *change_replicas(struct load *load, const struct p4_entry *entry)
{
    struct p4_replicas changed;

    if (!p4_replicas_with(&changed, &load->next->replicas, entry))
        return out_of_memory;
    if (load->next->replicas.items != load->old->replicas.items)
        free(load->next->replicas.items);
    load->next->replicas = changed;
    return NULL;
}

static const char *gather(struct load *load, struct p4_entry *entry)
{
    switch (entry->operation) {
    case P4_SET:
        return change_rows(load, entry, p4_table_edit_set);
    case P4_DELETE:
        return change_rows(load, entry, p4_table_edit_delete);
    case P4_CLEAR:
        return change_rows(load, entry, p4_table_edit_clear);
    case P4_SET_DEFAULT:
    case P4_RESET_DEFAULT:
        return change_default(load, entry);
    case P4_CLONE_SESSION:
    case P4_MULTICAST_GROUP:
        return change_replicas(load, entry);
    default:
        /* A direct cell's entry may come in this very load, so cells wait for the tables. */
        load->writes_cells = true;
        return NULL;
    }
}

static bool set_span(struct load *load, size_t meter, const struct p4_meter_span *span)
{
    struct p4_meter_spans *spans = &load->next->meters[meter];

    if (spans->items == load->old->meters[meter].items &&
        !p4_meter_spans_copy(spans, &load->old->meters[meter]))
        return false;
    return p4_meter_spans_set(spans, span);
}

/* Gives a direct array's entry its index, and returns false if its row will not be there. */
static bool find_cell(const struct load *load, struct p4_entry *entry)
{
    if (!entry->table)
        return true;

    size_t index = p4_table_index(entry->table);
    const struct p4_table_edit *edit = &load->edits[index];
    const uint64_t *row = p4_table_row(&load->next->tables[index], entry->table, entry->row);

    if (!row)
        return false;
    entry->first_index = (uint32_t)row[p4_cell_at(entry->table->key_words)];
    /* Until the commit, a shared base does not show what this load deletes. */
    for (size_t i = 0; !edit->has_new_base && i < edit->freed_count; i++)
        if (edit->freed_cells[i] == entry->first_index)
            return false;
    return true;
}

static const char *prepare_cells(struct load *load, struct p4_entry *entry)
{
    if (!entry->array)
        return NULL;
    if (!find_cell(load, entry))
        return "its table has no such entry";
    if (entry->operation != P4_METER)
        return NULL;

    const struct p4_meter_span span = {
        .first = entry->first_index,
        .end = entry->first_index + entry->count,
        .version = entry->value[0] ? load->next->number : 0,
        .committed = {entry->value[1], entry->value[2]},
        .peak = {entry->value[3], entry->value[4]},
    };

    if (span.committed.rate > span.peak.rate)
        return "the committed rate is above the peak rate";
    return set_span(load, p4_meter_index(entry->array), &span) ? NULL : out_of_memory;
}

static const char *write_cells(struct load *load, struct p4_entry *entry)
{
    if ((entry->operation != P4_COUNTER && entry->operation != P4_REGISTER) ||
        !find_cell(load, entry))
        return NULL;
    for (size_t i = entry->first_index; i < (size_t)entry->first_index + entry->count; i++) {
        if (entry->operation == P4_REGISTER)
            p4_register_write(load->pipeline, entry->array, i, entry->value);
        else
            p4_counter_write(load->pipeline, entry->array, i,
                             (struct p4_count){entry->value[0], entry->value[1]});
    }
    return NULL;
}

static const char *for_each_change(struct load *load,
                                   const char *(*handle)(struct load *, struct p4_entry *))
{
    struct p4_entry_reader reader = load->changes;
    struct p4_entry entry;

    while (reader.left > 0) {
        const char *error = p4_entry_read(&reader, &entry) ? handle(load, &entry) : reader.error;

        if (error)
            return p4_report(load->pipeline, &entry, error);
    }
    return NULL;
}

static bool forget_freed_meters(struct load *load, const struct p4_table_edit *edit)
{
    for (size_t meter = 0; meter < p4_program.meters.count; meter++) {
        if (p4_program.meters.items[meter].table != edit->description)
            continue;
        for (size_t i = 0; i < edit->freed_count; i++) {
            uint32_t cell = edit->freed_cells[i];

            if (!set_span(load, meter, &(struct p4_meter_span){.first = cell, .end = cell + 1}))
                return false;
        }
    }
    return true;
}

static void forget_freed_counters(const struct load *load, const struct p4_table_edit *edit)
{
    for (size_t counter = 0; counter < p4_program.counters.count; counter++) {
        const struct p4_array_description *array = &p4_program.counters.items[counter];

        for (size_t i = 0; array->table == edit->description && i < edit->freed_count; i++)
            p4_counter_write(load->pipeline, array, edit->freed_cells[i], (struct p4_count){0});
    }
}

static const char *prepare_tables(struct load *load, bool folds)
{
    for (size_t i = 0; i < P4_TABLE_SLOTS; i++) {
        struct p4_table_edit *edit = &load->edits[i];

        if (!edit->description)
            continue;

        const char *error = p4_table_edit_prepare(edit, folds);

        if (!error && !forget_freed_meters(load, edit))
            error = out_of_memory;
        if (error)
            return p4_report(load->pipeline, &(struct p4_entry){.table = edit->description}, error);
        load->next->tables[i] = edit->next;
    }
    return NULL;
}

static void commit(struct load *load)
{
    for (size_t i = 0; i < P4_TABLE_SLOTS; i++)
        if (load->edits[i].description)
            load->pipeline->cell_pools[i] =
                p4_table_edit_commit(&load->edits[i], load->next->number);
    if (load->writes_cells)
        for_each_change(load, write_cells);
    p4_publish(load->pipeline, load->next);
    for (size_t i = 0; i < P4_TABLE_SLOTS; i++)
        forget_freed_counters(load, &load->edits[i]);
}

/* Commits unless there was an error, and frees what only the other version uses. */
static const char *finish(struct load *load, const char *error)
{
    const struct p4_version *unused = error ? load->next : load->old;

    if (!error)
        commit(load);
    for (size_t i = 0; i < P4_TABLE_SLOTS; i++)
        if (load->edits[i].description)
            p4_table_edit_end(&load->edits[i]);
    for (size_t i = 0; i < P4_METER_SLOTS; i++)
        if (load->next->meters[i].items != load->old->meters[i].items)
            free(unused->meters[i].items);
    if (load->next->replicas.items != load->old->replicas.items)
        free(unused->replicas.items);
    return error;
}

static const char *apply(struct p4_pipeline *pipeline, const void *changes, size_t size,
                         bool is_initial)
{
    struct load load = {.changes = {.next = changes, .left = size}, .is_initial = is_initial};

    begin(&load, pipeline);

    const char *error = for_each_change(&load, gather);

    if (!error)
        error = prepare_tables(&load, false);
    if (!error && load.writes_cells)
        error = for_each_change(&load, prepare_cells);
    return finish(&load, error);
}

const char *p4_pipeline_load(struct p4_pipeline *pipeline, const void *changes, size_t size)
{
    return apply(pipeline, changes, size, false);
}

bool p4_load_initial_entries(struct p4_pipeline *pipeline)
{
    if (apply(pipeline, p4_program.initial_entries, p4_program.initial_entries_size, true))
        return false;

    const struct p4_version *version = pipeline->current;

    memcpy(pipeline->initial_default_actions, version->default_actions,
           sizeof version->default_actions);
    return true;
}

void p4_pipeline_tidy(struct p4_pipeline *pipeline)
{
    struct load load = {0};
    bool has_edits = false;

    begin(&load, pipeline);
    for (size_t i = 0; i < p4_program.table_count; i++) {
        if (load.old->tables[i].edits > 0) {
            edit_of(&load, &p4_program.tables[i]);
            has_edits = true;
        }
    }
    /* Without the memory for it, the tables stay as they are. */
    if (has_edits)
        finish(&load, prepare_tables(&load, true));
}
