#include "targets/dpdk/p4/entries.h"

#include "targets/dpdk/p4/bytes.h"
#include "targets/dpdk/p4/rows.h"

static void require(struct p4_entry_reader *reader, bool condition, const char *error)
{
    if (!condition && !reader->error)
        reader->error = error;
}

/* Gives 0 once the reader has an error. */
static p4_uint128 read_number(struct p4_entry_reader *reader, unsigned width)
{
    size_t size = (width + 7) / 8;
    p4_uint128 value = 0;

    require(reader, size <= reader->left, "an entry is cut short");
    if (reader->error)
        return 0;
    for (size_t i = 0; i < size; i++)
        value = value << 8 | *reader->next++;
    reader->left -= size;
    require(reader, value <= p4_ones(width), "a value is too wide");
    return value;
}

static void place_in_key(uint64_t *key, const struct p4_field_description *field, p4_uint128 value)
{
    unsigned end = field->offset + field->width;
    size_t word = (end - 1) / 64;
    unsigned spare_bits = (64 - end % 64) % 64;

    key[word] |= (uint64_t)value << spare_bits;
    for (value >>= 64 - spare_bits; value != 0; value >>= 64)
        key[--word] |= (uint64_t)value;
}

static void read_range(struct p4_entry_reader *reader, const struct p4_field_description *field,
                       uint64_t *bounds, size_t key_words)
{
    p4_uint128 low = read_number(reader, field->width);
    p4_uint128 high = read_number(reader, field->width);

    require(reader, low <= high, "a range is empty");
    if (reader->error)
        return;
    place_in_key(bounds, field, low);
    place_in_key(bounds + key_words, field, high);
}

static void read_masked(struct p4_entry_reader *reader, const struct p4_field_description *field,
                        enum p4_match_kind kind, uint64_t *row, size_t key_words)
{
    p4_uint128 value = read_number(reader, field->width);
    p4_uint128 mask = read_number(reader, field->width);
    p4_uint128 ignored = p4_ones(field->width) & ~mask;

    require(reader, (value & ignored) == 0, "a value has bits outside its mask");
    require(reader, kind != P4_MATCH_EXACT || ignored == 0, "an exact match has a mask");
    require(reader, kind != P4_MATCH_OPTIONAL || ignored == 0 || mask == 0,
            "an optional match has a mask");
    require(reader, kind != P4_MATCH_LPM || (ignored & (ignored + 1)) == 0,
            "an LPM mask is no prefix");
    if (reader->error)
        return;
    place_in_key(row, field, value & ~field->masked_out);
    place_in_key(row + key_words, field, mask);
}

static void read_key(struct p4_entry_reader *reader, struct p4_entry *entry, uint32_t priority)
{
    const struct p4_table_description *table = entry->table;

    require(reader, table->field_count > 0, "it has no keys, so only a default action");
    require(reader, priority == 0 || table->kind > P4_MATCH_LPM,
            "only a ternary entry has a priority");
    for (size_t i = 0; i < table->field_count; i++) {
        const struct p4_field_description *field = &table->fields[i];
        enum p4_match_kind kind = entry->operation == P4_CLEAR ? P4_MATCH_TERNARY : field->kind;

        if (kind == P4_MATCH_RANGE)
            read_range(reader, field, &entry->row[p4_bounds_at(table)], table->key_words);
        else
            read_masked(reader, field, kind, entry->row, table->key_words);
    }
    entry->row[p4_priority_at(table->key_words)] = priority;
}

static void read_action(struct p4_entry_reader *reader, const struct p4_table_description *table,
                        uint32_t id, uint64_t *words)
{
    const struct p4_action_description *action = p4_find_action(table, id);

    if (!action) {
        require(reader, false, "an entry has an unknown action");
        return;
    }
    *words++ = (uint64_t)(action - table->actions);
    for (size_t i = 0; i < action->parameter_count; i++) {
        p4_uint128 value = read_number(reader, action->parameter_widths[i]);

        if (action->parameter_widths[i] > 64)
            *words++ = (uint64_t)(value >> 64);
        *words++ = (uint64_t)value;
    }
}

static void read_table_change(struct p4_entry_reader *reader, struct p4_entry *entry,
                              uint32_t table_id, uint32_t action_id, uint32_t priority)
{
    const struct p4_table_description *table = entry->table = p4_find_table(table_id);

    if (!table) {
        require(reader, false, "an entry is for an unknown table");
        return;
    }
    if (entry->operation != P4_SET_DEFAULT && entry->operation != P4_RESET_DEFAULT)
        read_key(reader, entry, priority);
    if (entry->operation == P4_SET || entry->operation == P4_SET_DEFAULT)
        read_action(reader, table, action_id, &entry->row[p4_action_at(table->key_words)]);
}

static void read_cells(struct p4_entry_reader *reader, struct p4_entry *entry,
                       const struct p4_array_description *array, uint32_t count, uint32_t first)
{
    if (!array) {
        require(reader, false, "no counter, meter or register has that id");
        return;
    }
    entry->array = array;
    entry->table = array->table;
    if (array->table) {
        entry->count = 1;
        read_key(reader, entry, first);
    } else {
        entry->count = count;
        entry->first_index = first;
        require(reader, (uint64_t)first + count <= array->size, "an index is past its end");
    }
    if (reader->is_read)
        return;
    for (size_t i = 0; i < p4_value_words(entry->operation); i++)
        entry->value[i] = (uint64_t)read_number(reader, 64);
    if (entry->operation == P4_REGISTER)
        require(reader,
                ((p4_uint128)entry->value[0] << 64 | entry->value[1]) <= p4_ones(array->width),
                "a value is too wide");
}

static void read_replicas(struct p4_entry_reader *reader, struct p4_entry *entry)
{
    require(reader, entry->group <= UINT16_MAX, "a clone session or multicast group is too high");
    entry->replicas = reader->next;
    for (size_t i = 0; i < entry->count && !reader->error; i++) {
        read_number(reader, P4_PORT_WIDTH);
        read_number(reader, 16);
    }
}

bool p4_entry_read(struct p4_entry_reader *reader, struct p4_entry *entry)
{
    uint32_t head[4];

    for (size_t i = 0; i < 4; i++)
        head[i] = (uint32_t)read_number(reader, 32);
    *entry = (struct p4_entry){.operation = head[3]};
    require(reader, head[3] <= P4_MULTICAST_GROUP, "an operation is unknown");
    require(reader, !reader->is_read || (head[3] >= P4_COUNTER && head[3] <= P4_REGISTER),
            "only counters, meters and registers can be read");
    if (reader->error)
        return false;

    switch (entry->operation) {
    case P4_COUNTER:
        read_cells(reader, entry, p4_find_array(&p4_program.counters, head[0]), head[1], head[2]);
        break;
    case P4_METER:
        read_cells(reader, entry, p4_find_array(&p4_program.meters, head[0]), head[1], head[2]);
        break;
    case P4_REGISTER:
        read_cells(reader, entry, p4_find_array(&p4_program.registers, head[0]), head[1], head[2]);
        break;
    case P4_CLONE_SESSION:
    case P4_MULTICAST_GROUP:
        entry->group = head[0];
        entry->count = head[1];
        entry->max_length = head[2];
        read_replicas(reader, entry);
        break;
    default:
        read_table_change(reader, entry, head[0], head[1], head[2]);
    }
    return !reader->error;
}
