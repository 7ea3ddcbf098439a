/* A flow's flowbits, or its flowints: those that are set. Each is known by the hash of its name,
 * which is the same in every generation of the rules. */
#ifndef WEIR_HOST_VARIABLES_H
#define WEIR_HOST_VARIABLES_H

#include <stdint.h>

struct variable {
    uint64_t name;
    uint32_t value;
};

/* NULL is the empty set. To be freed with `free`. */
struct variables {
    uint32_t count;
    uint32_t capacity;
    struct variable all[]; /* Ordered by name. */
};

/* NULL if it is not set. */
struct variable *variables_find(struct variables *variables, uint64_t name);

/* Adds it, with the value 0, if it is not set. NULL when memory is out. */
struct variable *variables_claim(struct variables **place, uint64_t name);

void variables_remove(struct variables *variables, struct variable *variable);

#endif
