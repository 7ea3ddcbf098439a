#include "host_fullmatch/variables.h"

#include <stdlib.h>
#include <string.h>

#define FIRST_CAPACITY 4

static uint32_t count_below(const struct variables *variables, uint64_t name)
{
    uint32_t low = 0;
    for (uint32_t high = variables->count; low < high;) {
        uint32_t middle = (low + high) / 2;
        if (variables->all[middle].name < name)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

struct variable *variables_find(struct variables *variables, uint64_t name)
{
    if (!variables)
        return NULL;
    uint32_t at = count_below(variables, name);
    return at < variables->count && variables->all[at].name == name ? &variables->all[at] : NULL;
}

struct variable *variables_claim(struct variables **place, uint64_t name)
{
    struct variables *variables = *place;
    struct variable *variable = variables_find(variables, name);
    if (variable)
        return variable;

    uint32_t count = variables ? variables->count : 0;
    if (!variables || count == variables->capacity) {
        uint32_t capacity = count ? 2 * count : FIRST_CAPACITY;
        variables = realloc(variables, sizeof *variables + capacity * sizeof *variable);
        if (!variables)
            return NULL;
        *variables = (struct variables){count, capacity};
        *place = variables;
    }
    uint32_t at = count_below(variables, name);
    variable = &variables->all[at];
    memmove(variable + 1, variable, (variables->count++ - at) * sizeof *variable);
    *variable = (struct variable){.name = name};
    return variable;
}

void variables_remove(struct variables *variables, struct variable *variable)
{
    size_t later = variables->all + --variables->count - variable;
    memmove(variable, variable + 1, later * sizeof *variable);
}
