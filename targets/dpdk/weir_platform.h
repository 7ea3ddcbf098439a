/* The software NIC's platform. One core owns an engine, so nothing needs to be atomic. */
#ifndef WEIR_DPDK_PLATFORM_H
#define WEIR_DPDK_PLATFORM_H

#include "p4src/dpi_headers.h"
#include "targets/hosted/primitives.h"

#define WEIR_LANES 12
#define WEIR_PIECE 4096u
#define WEIR_PATIENCE 0

struct sieve;
struct weir_scan;

#define WEIR_SCAN_STATE uint64_t
#define WEIR_BANK_EXTRAS const struct sieve *sieves;
#define weir_find_literals(bank, scan, bytes, length) \
    sieves_scan((bank)->sieves, scan, bytes, length)

/* Finds the hits that weir_scan_lanes would, or states with the same literals. An automaton that
 * has a sieve keeps the last bytes for its state. */
void sieves_scan(const struct sieve *sieves, struct weir_scan *scan, const uint8_t *bytes,
                 uint32_t length);

struct weir_frame {
    uint8_t *bytes; /* Written only for a fetch. */
    uint32_t length;
    uint32_t seconds;
};

#define weir_frame_length(frame) ((frame)->length)
#define weir_frame_bytes(frame, offset) ((frame)->bytes + (offset))
#define weir_frame_run(frame, offset) ((frame)->length - (offset))
#define weir_frame_seconds(frame) ((frame)->seconds)

int weir_frame_checksums_hold(const struct weir_frame *frame,
                              const struct weir_dpi_request *request, uint32_t end);

#define weir_test_and_set(word, bits) ((void)(word), 0u)
#define weir_clear_bits(word, bits) ((void)(word))
#define weir_fetch_and_add(word, amount) ((*(word) += (amount)) - (amount))
#define weir_increment(counter) (++*(counter))
#define weir_yield() ((void)0)

#endif
