/* A sieve's first step with AVX2: a shift-or over pairs of bytes, as in Hyperscan's FDR. */
#ifndef WEIR_DPDK_SIEVE_PAIRS_H
#define WEIR_DPDK_SIEVE_PAIRS_H

#include "targets/dpdk/sieve_tables.h"

/* Null without memory. It is for free(). */
struct sieve_pairs *sieve_pairs_make(struct sieve_literals literals);

/* Returns the number of places. */
uint32_t sieve_pairs_sift(const struct sieve *sieve, struct sieve_work *work, const uint8_t *bytes,
                          uint32_t length);

#endif
