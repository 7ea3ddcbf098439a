#include "targets/dpdk/p4/entries.h"

#include "targets/dpdk/p4/bytes.h"
#include "targets/dpdk/p4/rows.h"

static void require(struct p4_entry_reader *reader, bool condition, const char *error)
{
    if (!condition && !reader->error)
        reader->error = error;
}

static p4_uint128 ones(unsigned width)
{
    return ~(p4_uint128)0 >> (128 - width);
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
    require(reader, value <= ones(width), "a value is too wide");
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

static void read_match(struct p4_entry_reader *reader, const struct p4_field_description *field,
                       uint64_t *row, size_t key_words)
{
    p4_uint128 value = read_number(reader, field->width);
    p4_uint128 mask = read_number(reader, field->width);
    p4_uint128 ignored = ones(field->width) & ~mask;

    require(reader, (value & ignored) == 0, "a value has bits outside its mask");
    require(reader, field->kind != P4_MATCH_EXACT || ignored == 0, "an exact match has a mask");
    require(reader, field->kind != P4_MATCH_LPM || (ignored & (ignored + 1)) == 0,
            "an LPM mask is no prefix");
    if (reader->error)
        return;
    place_in_key(row, field, value);
    place_in_key(row + key_words, field, mask);
}

static void read_action(struct p4_entry_reader *reader, const struct p4_table_description *table,
                        uint32_t id, uint64_t *words)
{
    size_t index = 0;

    while (index < table->action_count && table->actions[index].id != id)
        index++;
    if (index == table->action_count) {
        require(reader, false, "an entry has an unknown action");
        return;
    }

    const struct p4_action_description *action = &table->actions[index];

    *words++ = index;
    for (size_t i = 0; i < action->parameter_count; i++) {
        p4_uint128 value = read_number(reader, action->parameter_widths[i]);

        if (action->parameter_widths[i] > 64)
            *words++ = (uint64_t)(value >> 64);
        *words++ = (uint64_t)value;
    }
}

static const struct p4_table_description *find_table(uint32_t id)
{
    for (size_t i = 0; i < p4_program.table_count; i++)
        if (p4_program.tables[i].id == id)
            return &p4_program.tables[i];
    return NULL;
}

bool p4_entry_read(struct p4_entry_reader *reader, struct p4_entry *entry)
{
    const struct p4_table_description *table = find_table((uint32_t)read_number(reader, 32));
    uint32_t action_id = (uint32_t)read_number(reader, 32);
    uint32_t priority = (uint32_t)read_number(reader, 32);

    *entry = (struct p4_entry){.table = table, .is_default = read_number(reader, 32) != 0};
    if (!table) {
        require(reader, false, "an entry is for an unknown table");
        return false;
    }
    if (!entry->is_default) {
        require(reader, table->field_count > 0, "it has no keys, so only a default action");
        require(reader, priority == 0 || table->kind == P4_MATCH_TERNARY,
                "only a ternary entry has a priority");
        for (size_t i = 0; i < table->field_count; i++)
            read_match(reader, &table->fields[i], entry->row, table->key_words);
        entry->row[p4_priority_at(table->key_words)] = priority;
    }
    read_action(reader, table, action_id, &entry->row[p4_action_at(table->key_words)]);
    return !reader->error;
}
