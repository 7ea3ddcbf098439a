/* The software NIC's platform. One core owns an engine, so nothing needs to be atomic. */
#ifndef WEIR_DPDK_PLATFORM_H
#define WEIR_DPDK_PLATFORM_H

#include "p4src/dpi_headers.h"
#include "targets/dpdk/sieve_hook.h"
#include "targets/hosted/primitives.h"

#define WEIR_LANES 12
#define WEIR_PIECE 4096u
#define WEIR_PATIENCE 0
#define WEIR_UNFILTERED_BYTES 32768u

struct weir_frame {
    uint8_t *bytes; /* Written only for a fetch. */
    uint32_t length;
    uint32_t seconds;
    uint32_t likely_flow;
};

#define weir_frame_length(frame) ((frame)->length)
#define weir_frame_bytes(frame, offset) ((frame)->bytes + (offset))
#define weir_frame_run(frame, offset) ((frame)->length - (offset))
#define weir_frame_seconds(frame) ((frame)->seconds)
#define weir_frame_likely_flow(frame) ((frame)->likely_flow)

int weir_frame_checksums_hold(const struct weir_frame *frame,
                              const struct weir_dpi_request *request, uint32_t end);

/* Word by word: a wider load of a key that was just written would wait for every earlier store. */
static inline uint32_t keys_differ(const uint32_t *a, const uint32_t *b)
{
    uint32_t difference = 0;

    for (int i = 0; i < WEIR_KEY_WORDS; i++)
        difference |= a[i] ^ b[i];
    return difference;
}
#define weir_keys_differ keys_differ

#define weir_test_and_set(word, bits) ((void)(word), 0u)
#define weir_clear_bits(word, bits) ((void)(word))
#define weir_fetch_and_add(word, amount) ((*(word) += (amount)) - (amount))
#define weir_increment(counter) (++*(counter))
#define weir_yield() ((void)0)

#endif
