/* What the translator tells the runtime about the program. */
#ifndef WEIR_P4_DESCRIPTION_H
#define WEIR_P4_DESCRIPTION_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* In the order in which one kind of field makes its whole table of that kind. */
enum p4_match_kind {
    P4_MATCH_EXACT,
    P4_MATCH_LPM,
    P4_MATCH_TERNARY,
};

struct p4_field_description {
    enum p4_match_kind kind;
    unsigned width;
    /* Bits from the top of the key. */
    unsigned offset;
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
    const struct p4_field_description *fields;
    size_t field_count;
    const struct p4_action_description *actions;
    size_t action_count;
};

struct p4_counter_description {
    uint32_t id;
    size_t first_cell;
    size_t size;
};

struct p4_description {
    const struct p4_table_description *tables;
    size_t table_count;
    const struct p4_counter_description *counters;
    size_t counter_count;
    /* The entries and default actions that the P4 source gives, encoded like any others. */
    const uint8_t *initial_entries;
    size_t initial_entries_size;
};

extern const struct p4_description p4_program;

#endif
