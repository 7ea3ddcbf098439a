#include "targets/hosted/tables.h"

#include <stdatomic.h>
#include <stdbool.h>

#define ROW 256u

static bool all_below(const uint16_t *section, struct weir_span halves, uint32_t limit)
{
    const uint16_t *values = section + halves.first;
    uint16_t largest = 0;

    for (size_t i = 0; i < halves.count; i++)
        largest = values[i] > largest ? values[i] : largest;
    return largest < limit;
}

static bool automaton_is_sound(const uint16_t *section, struct weir_span transitions,
                               uint32_t first_accepting, uint32_t accepting)
{
    uint32_t states = transitions.count / ROW;

    /* A hit in the start state would look like the end of the hits. */
    return first_accepting && first_accepting <= states && states - first_accepting == accepting &&
           all_below(section, transitions, states);
}

const char *nic_tables_open(struct nic_image *tables, const void *data, size_t size)
{
    const char *fault = nic_image_open(tables, data, size);
    if (fault)
        return fault;

    if (tables->group_count != NIC_TRANSPORT_OTHER + 1)
        return "a transport protocol has no group";
    for (uint32_t i = 0; i < tables->group_count; i++) {
        const struct nic_group *group = &tables->group[i];
        if (!automaton_is_sound(tables->half, group->transitions, group->first_accepting,
                                group->outputs.count))
            return "an automaton leads outside its states";
    }
    if (tables->lookout_count != 2)
        return "a protocol has no lookout";
    for (uint32_t i = 0; i < tables->lookout_count; i++) {
        const struct nic_lookout *it = &tables->lookout[i];
        if (!automaton_is_sound(tables->half, it->transitions, it->first_accepting,
                                it->sightings.count))
            return "an automaton leads outside its states";
    }
    for (uint32_t i = 0; i < tables->sign_count; i++)
        if (tables->sign[i].bit >= NIC_SIGN_BITS)
            return "a sign has no bit";
    for (uint32_t i = 0; i < tables->companions_count; i++)
        if (tables->companions[i].one >= NIC_SIGN_BITS ||
            tables->companions[i].other >= NIC_SIGN_BITS)
            return "a sign has no bit";
    for (uint32_t i = 0; i < tables->probe_count; i++) {
        struct weir_span outputs = tables->probe[i].outputs;
        if (outputs.count != ROW || !all_below(tables->half, outputs, tables->output_count))
            return "a probe leads outside the outputs";
    }
    for (uint32_t i = 0; i < tables->opening_count; i++) {
        struct weir_span rows = tables->opening[i].first_bytes;
        if (!rows.count || rows.count % ROW)
            return "an opening does not cover every byte";
        if (!all_below(tables->half, rows, NIC_HAND_OVER + rows.count / ROW))
            return "an opening leads outside its states";
    }
    for (uint32_t i = 0; i < tables->check_count; i++)
        if (tables->check[i].width > sizeof(uint32_t))
            return "a check is wider than a word";
    return NULL;
}

static const char *classifiers_open(struct classifier_image *image, const void *data, size_t size)
{
    const char *fault = classifier_image_open(image, data, size);
    if (fault)
        return fault;

    if (!WEIR_WITH_CLASSIFIERS && image->half_count)
        return "this build has no classifiers";
    for (uint32_t i = 0; i < image->automaton_count; i++) {
        const struct classifier_automaton *it = &image->automaton[i];
        if (it->transitions.count && !(it->stamp && it->elsewhere < it->first_accepting &&
                                       automaton_is_sound(image->half, it->transitions,
                                                          it->first_accepting, it->matches.count)))
            return "a classifier leads outside its states";
    }
    return NULL;
}

const char *weir_bank_open(struct weir_bank *bank, const void *tables, size_t tables_size,
                           const void *classifiers, size_t classifiers_size)
{
    static atomic_uint editions;
    struct weir_bank opened = {0};
    const char *fault = nic_tables_open(&opened.tables, tables, tables_size);

    if (!fault && classifiers_size)
        fault = classifiers_open(&opened.classifiers, classifiers, classifiers_size);
    if (!fault) {
        opened.edition = ++editions;
        *bank = opened;
    }
    return fault;
}
