#include "targets/dpdk/p4/cells.h"

#include <stdlib.h>

#include "targets/dpdk/p4/worker.h"

static struct p4_count total(const struct p4_pipeline *pipeline, size_t cell)
{
    struct p4_count sum = pipeline->counter_offsets[cell];

    for (const struct p4_worker *worker = pipeline->workers; worker; worker = worker->next) {
        sum.packets += __atomic_load_n(&worker->counters[cell].packets, __ATOMIC_RELAXED);
        sum.bytes += __atomic_load_n(&worker->counters[cell].bytes, __ATOMIC_RELAXED);
    }
    return sum;
}

uint64_t p4_counter_read(const struct p4_pipeline *pipeline, uint32_t id, uint32_t index)
{
    const struct p4_array_description *counter = p4_find_array(&p4_program.counters, id);

    if (!counter || index >= counter->size)
        return 0;

    struct p4_count count = total(pipeline, counter->first_cell + index);

    return count.packets ? count.packets : count.bytes;
}

/* Like a register's write, it stores only what differs, so clearing takes no memory. */
void p4_counter_write(struct p4_pipeline *pipeline, const struct p4_array_description *counter,
                      size_t index, struct p4_count value)
{
    struct p4_count *offset = &pipeline->counter_offsets[counter->first_cell + index];
    struct p4_count now = total(pipeline, counter->first_cell + index);

    if (now.packets != value.packets || now.bytes != value.bytes) {
        offset->packets += value.packets - now.packets;
        offset->bytes += value.bytes - now.bytes;
    }
}

static size_t register_words(const struct p4_array_description *array)
{
    return array->width > 64 ? 2 : 1;
}

void p4_register_write(struct p4_pipeline *pipeline, const struct p4_array_description *array,
                       size_t index, const uint64_t *value)
{
    size_t cell = array->first_cell + index * register_words(array);

    for (size_t word = 2 - register_words(array); word < 2; word++, cell++)
        if (p4_register_get(pipeline, cell) != value[word])
            p4_register_set(pipeline, cell, value[word]);
}

/* `value` starts as zeros. */
static void read_cell(const struct p4_pipeline *pipeline, const struct p4_entry *entry,
                      uint32_t index, uint64_t *value)
{
    const struct p4_array_description *array = entry->array;

    if (entry->operation == P4_COUNTER) {
        struct p4_count count = total(pipeline, array->first_cell + index);

        value[0] = count.packets;
        value[1] = count.bytes;
    } else if (entry->operation == P4_REGISTER) {
        size_t cell = array->first_cell + index * register_words(array);

        for (size_t word = 2 - register_words(array); word < 2; word++)
            value[word] = p4_register_get(pipeline, cell++);
    } else {
        const struct p4_version *version = pipeline->current;
        const struct p4_meter_span *span =
            p4_meter_span_of(&version->meters[p4_meter_index(array)], index);

        if (span) {
            value[0] = 1;
            value[1] = span->committed.rate;
            value[2] = span->committed.burst;
            value[3] = span->peak.rate;
            value[4] = span->peak.burst;
        }
    }
}

/* Adds to `size`, and only that if `answer` is NULL. */
static const char *answer_reads(struct p4_pipeline *pipeline, struct p4_entry_reader reader,
                                uint8_t *answer, size_t *size)
{
    const struct p4_version *version = pipeline->current;
    struct p4_entry entry;

    while (reader.left > 0) {
        if (!p4_entry_read(&reader, &entry))
            return p4_report(pipeline, &entry, reader.error);
        if (entry.table) {
            const struct p4_table *table = &version->tables[p4_table_index(entry.table)];
            const uint64_t *row = p4_table_row(table, entry.table, entry.row);

            if (!row)
                return p4_report(pipeline, &entry, "its table has no such entry");
            entry.first_index = (uint32_t)row[p4_cell_at(entry.table->key_words)];
        }

        size_t words = p4_value_words(entry.operation);

        for (uint32_t i = 0; answer && i < entry.count; i++) {
            uint64_t value[P4_MAX_VALUE_WORDS] = {0};

            read_cell(pipeline, &entry, entry.first_index + i, value);
            for (size_t word = 0; word < words; word++, answer += sizeof *value)
                p4_store_64(answer, value[word]);
        }
        *size += entry.count * words * sizeof(uint64_t);
    }
    return NULL;
}

const char *p4_pipeline_read(struct p4_pipeline *pipeline, const void *reads, size_t size,
                             uint8_t **answer, size_t *answer_size)
{
    struct p4_entry_reader reader = {.next = reads, .left = size, .is_read = true};
    size_t needed = 0;
    const char *error = answer_reads(pipeline, reader, NULL, &needed);

    *answer = NULL;
    *answer_size = 0;
    if (error)
        return error;
    *answer = malloc(needed + 1);
    return *answer ? answer_reads(pipeline, reader, *answer, answer_size) : "out of memory";
}
