/* A queue of messages from one writer to one reader, which may be in different processes. A
 * message shows only once it is whole, and stays until it is released, so either may die at any
 * moment and be replaced. Zeroed memory is an empty ring. */
#ifndef WEIR_DPDK_LIVE_RING_H
#define WEIR_DPDK_LIVE_RING_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#define RING_BYTES (8u << 20)

struct ring_message {
    uint32_t length;
    union {
        uint32_t port;  /* Of a frame from the wire. */
        uint32_t payer; /* Of a message for the host, in the ledger. */
    };
    uint64_t order; /* Of a message for the host, among those of both its rings. */
    uint64_t nanoseconds;
    uint8_t bytes[];
};

struct ring {
    _Alignas(64) _Atomic uint64_t written;
    _Alignas(64) _Atomic uint64_t read;
    _Alignas(64) uint8_t bytes[RING_BYTES];
};

/* Room for a message, whose length is set, or NULL. */
struct ring_message *ring_reserve(struct ring *ring, uint32_t length);
void ring_publish(struct ring *ring, const struct ring_message *message);

/* The oldest message, or NULL. */
struct ring_message *ring_peek(struct ring *ring);
void ring_release(struct ring *ring, const struct ring_message *message);

static inline uint64_t ring_level(const struct ring *ring)
{
    uint64_t read = ring->read;

    return ring->written - read;
}

#endif
