/* What the translator tells the runtime about the program. */
#ifndef WEIR_P4_DESCRIPTION_H
#define WEIR_P4_DESCRIPTION_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "targets/dpdk/p4/bytes.h"

/* In the order in which one kind of field makes its whole table of that kind. */
enum p4_match_kind {
    P4_MATCH_EXACT,
    P4_MATCH_LPM,
    P4_MATCH_OPTIONAL,
    P4_MATCH_TERNARY,
    P4_MATCH_RANGE,
};

struct p4_field_description {
    enum p4_match_kind kind;
    unsigned width;
    /* Bits from the top of the key. */
    unsigned offset;
    /* The bits that the program's own mask on this field takes away. */
    p4_uint128 masked_out;
};

struct p4_action_description {
    uint32_t id;
    const unsigned *parameter_widths;
    size_t parameter_count;
};

struct p4_table_description {
    uint32_t id;
    const char *name;
    enum p4_match_kind kind;
    size_t size;
    size_t key_words;
    size_t action_words;
    bool const_entries;
    bool const_default;
    /* Whether it has a direct counter or meter. */
    bool has_cells;
    const struct p4_field_description *fields;
    size_t field_count;
    const struct p4_action_description *actions;
    size_t action_count;
};

/* A counter, meter or register. */
struct p4_array_description {
    uint32_t id;
    const char *name;
    /* Where it starts among the cells of its kind. */
    size_t first_cell;
    size_t size;
    /* Of a register, which takes two cells for each index when it is wider than one. */
    unsigned width;
    /* Of a direct array, which is indexed by the cells of that table's rows. */
    const struct p4_table_description *table;
};

struct p4_array_list {
    const struct p4_array_description *items;
    size_t count;
};

struct p4_description {
    const struct p4_table_description *tables;
    size_t table_count;
    struct p4_array_list counters;
    struct p4_array_list meters;
    struct p4_array_list registers;
    /* The entries and default actions that the P4 source gives, encoded like any others. */
    const uint8_t *initial_entries;
    size_t initial_entries_size;
};

extern const struct p4_description p4_program;

/* Each of these returns NULL if there is none. */
const struct p4_table_description *p4_find_table(uint32_t id);
const struct p4_action_description *p4_find_action(const struct p4_table_description *table,
                                                   uint32_t id);
const struct p4_array_description *p4_find_array(const struct p4_array_list *list, uint32_t id);

static inline size_t p4_table_index(const struct p4_table_description *table)
{
    return (size_t)(table - p4_program.tables);
}

#endif
