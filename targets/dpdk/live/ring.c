#include "targets/dpdk/live/ring.h"

#include <stddef.h>

/* In place of a length: the next message is at the ring's start. */
#define WRAPS UINT32_MAX

static uint64_t footprint(uint32_t length)
{
    const uint64_t unit = _Alignof(struct ring_message);

    return sizeof(struct ring_message) + (length + unit - 1) / unit * unit;
}

static struct ring_message *message_at(struct ring *ring, uint64_t position)
{
    return (struct ring_message *)(ring->bytes + position % RING_BYTES);
}

static uint64_t room_to_end(uint64_t position)
{
    return RING_BYTES - position % RING_BYTES;
}

static void advance(struct ring *ring, _Atomic uint64_t *cursor, const struct ring_message *message)
{
    uint64_t position = atomic_load_explicit(cursor, memory_order_relaxed);

    if (message != message_at(ring, position))
        position += room_to_end(position);
    atomic_store_explicit(cursor, position + footprint(message->length), memory_order_release);
}

struct ring_message *ring_reserve(struct ring *ring, uint32_t length)
{
    uint64_t position = ring->written;
    uint64_t skipped = footprint(length) > room_to_end(position) ? room_to_end(position) : 0;

    if (position + skipped + footprint(length) - ring->read > RING_BYTES)
        return NULL;
    message_at(ring, position)->length = WRAPS;
    message_at(ring, position + skipped)->length = length;
    return message_at(ring, position + skipped);
}

void ring_publish(struct ring *ring, const struct ring_message *message)
{
    advance(ring, &ring->written, message);
}

struct ring_message *ring_peek(struct ring *ring)
{
    uint64_t position = ring->read, end = ring->written;

    if (position == end)
        return NULL;
    if (message_at(ring, position)->length == WRAPS)
        position += room_to_end(position);

    struct ring_message *message = message_at(ring, position);
    uint64_t size = footprint(message->length);
    if (size <= room_to_end(position) && position + size <= end)
        return message;
    /* A crashing writer has scribbled here. */
    ring->read = end;
    return NULL;
}

void ring_release(struct ring *ring, const struct ring_message *message)
{
    advance(ring, &ring->read, message);
}
