#include "targets/hosted/tables.h"

#include <stdbool.h>

#define ROW 256u

static bool all_below(const struct nic_image *tables, struct weir_span halves, uint32_t limit)
{
    const uint16_t *values = tables->half + halves.first;
    uint16_t largest = 0;

    for (size_t i = 0; i < halves.count; i++)
        largest = values[i] > largest ? values[i] : largest;
    return largest < limit;
}

static bool group_is_sound(const struct nic_image *tables, const struct nic_group *group)
{
    uint32_t states = group->transitions.count / ROW;

    /* A hit in the start state would look like the end of the hits. */
    return group->first_accepting && group->first_accepting <= states &&
           states - group->first_accepting == group->outputs.count &&
           all_below(tables, group->transitions, states);
}

const char *nic_tables_open(struct nic_image *tables, const void *data, size_t size)
{
    const char *fault = nic_image_open(tables, data, size);
    if (fault)
        return fault;

    if (tables->group_count != NIC_TRANSPORT_OTHER + 1)
        return "a transport protocol has no group";
    for (uint32_t i = 0; i < tables->group_count; i++)
        if (!group_is_sound(tables, &tables->group[i]))
            return "an automaton leads outside its states";
    for (uint32_t i = 0; i < tables->probe_count; i++) {
        struct weir_span outputs = tables->probe[i].outputs;
        if (outputs.count != ROW || !all_below(tables, outputs, tables->output_count))
            return "a probe leads outside the outputs";
    }
    for (uint32_t i = 0; i < tables->opening_count; i++)
        if (tables->opening[i].first_bytes.count != ROW)
            return "an opening does not cover every byte";
    for (uint32_t i = 0; i < tables->check_count; i++)
        if (tables->check[i].width > sizeof(uint32_t))
            return "a check is wider than a word";
    return NULL;
}
