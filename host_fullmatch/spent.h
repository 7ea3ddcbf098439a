/* The occurrences in one direction of a stream that have had their alert. An occurrence is known
 * by the stream position at which its rule's key ends, and a rule by its identity. */
#ifndef WEIR_HOST_SPENT_H
#define WEIR_HOST_SPENT_H

#include <stdint.h>

#include "host_fullmatch/allowance.h"

/* NULL is the empty set. */
struct spent;

/* How many positions from `key` on are known to be spent: 0 if `key` is not. */
uint32_t spent_run(const struct spent *spent, uint64_t rule, uint32_t key);

/* Spends the keys in (from, to]. Returns false if something had to be forgotten. */
bool spent_add(struct spent **spent, struct allowance *memory, uint64_t rule, uint32_t from,
               uint32_t to);

void spent_free(struct spent *spent, struct allowance *memory);

#endif
