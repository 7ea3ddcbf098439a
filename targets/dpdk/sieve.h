/* Finds an automaton's literals without walking it, on processors with AVX2. The automaton's rows
 * take megabytes and miss the cache; the part of a sieve that every byte meets takes kilobytes. */
#ifndef WEIR_DPDK_SIEVE_H
#define WEIR_DPDK_SIEVE_H

#include <stdbool.h>

#include "microc/scan.h"

/* A list of them, for each lexicon that suits, for sieves_scan. Null is the empty list. */
struct sieve;

/* The tables must have passed nic_tables_open. False without memory. */
bool sieves_make(const struct nic_image *tables, struct sieve **sieves);
/* The same, as on a processor without AVX-512. */
bool sieves_make_narrow(const struct nic_image *tables, struct sieve **sieves);
void sieves_free(struct sieve *sieves);

#endif
