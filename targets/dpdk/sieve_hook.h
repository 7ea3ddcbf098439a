/* How the extern comes to use sieves: the part of the platform that finds literals. */
#ifndef WEIR_DPDK_SIEVE_HOOK_H
#define WEIR_DPDK_SIEVE_HOOK_H

#include <stdint.h>

struct sieve;
struct weir_scan;

/* What is known of the bytes, for a literal's nic_relevance. */
struct sieve_context {
    uint32_t facts;
    uint32_t is_payload; /* Then no start lies after the first byte. In stored bytes one may. */
    uint32_t ports[2];
};

#define WEIR_SCAN_STATE uint64_t
#define WEIR_BANK_EXTRAS const struct sieve *sieves;

#define weir_find_literals(job, bytes, length)                                          \
    sieves_scan((job)->bank->sieves, &(job)->scan,                                      \
                &(struct sieve_context){(job)->facts,                                   \
                                        (job)->views & WEIR_VIEW_PACKET,                \
                                        {(job)->source_port, (job)->destination_port}}, \
                bytes, length)

/* Finds the relevant hits that weir_scan_lanes would, and perhaps others of them. An automaton that
 * has a sieve keeps the last bytes for its state. */
void sieves_scan(const struct sieve *sieves, struct weir_scan *scan,
                 const struct sieve_context *context, const uint8_t *bytes, uint32_t length);

#endif
