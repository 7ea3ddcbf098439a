#include "targets/dpdk/capture/formats.h"
#include "targets/dpdk/capture/reader.h"

#include <stdlib.h>

#define BYTE_ORDER_MAGIC 0x1a2b3c4du

/* A block's body lies between its type and length, and that length again. */
#define BLOCK_HEADER_SIZE 8
#define BLOCK_OVERHEAD 12

#define MOST_INTERFACES 65536

enum block_type {
    INTERFACE_DESCRIPTION = 1,
    OBSOLETE_PACKET = 2,
    SIMPLE_PACKET = 3,
    ENHANCED_PACKET = 6,
};

enum interface_option {
    END_OF_OPTIONS = 0,
    TIME_RESOLUTION = 9,
    TIME_OFFSET = 14,
};

struct block {
    uint32_t type;
    uint32_t size; /* Of the body. */
    const uint8_t *body;
};

struct pcapng_interface {
    uint64_t ticks_per_second;
    uint64_t tick_nanoseconds; /* 0 unless that is a whole number. */
    uint64_t offset_nanoseconds;
    uint32_t snap_length;
    uint16_t link_type;
};

static inline bool peek_block(struct capture *capture, struct block *block)
{
    const uint8_t *start = window_peek(&capture->window, BLOCK_OVERHEAD);
    if (start == NULL)
        return reader_ran_out(capture);

    /* A section header's type reads the same in either order, and its body gives the order. */
    uint32_t type = reader_u32(capture, start);
    if (type == PCAPNG_SECTION_HEADER) {
        uint32_t magic = reader_u32(capture, start + BLOCK_HEADER_SIZE);
        if (magic == __builtin_bswap32(BYTE_ORDER_MAGIC))
            capture->swapped = !capture->swapped;
        else if (magic != BYTE_ORDER_MAGIC)
            return reader_damaged(capture, "a section has no byte order");
    }

    uint32_t length = reader_u32(capture, start + 4);
    if (length < BLOCK_OVERHEAD || length % 4 != 0 || length > WINDOW_LARGEST_PEEK)
        return reader_damaged(capture, "a block has an impossible length");
    start = window_peek(&capture->window, length);
    if (start == NULL)
        return reader_ran_out(capture);
    if (reader_u32(capture, start + length - 4) != length)
        return reader_damaged(capture, "a block's two lengths differ");

    *block = (struct block){type, length - BLOCK_OVERHEAD, start + BLOCK_HEADER_SIZE};
    return true;
}

static void consume_block(struct capture *capture, const struct block *block)
{
    window_consume(&capture->window, block->size + BLOCK_OVERHEAD);
}

static bool read_section(struct capture *capture, const struct block *block)
{
    if (block->size < 16)
        return reader_damaged(capture, "a section header is too short");

    uint16_t version = reader_u16(capture, block->body + 4);
    if (version != 1)
        return reader_fail(capture, "has the unknown pcapng version %u", version);
    capture->interface_count = 0;
    return true;
}

/* A resolution is a negative power of ten, or with the top bit of two. Returns 0 on overflow. */
static uint64_t ticks_per_second(uint8_t resolution)
{
    uint64_t base = resolution & 0x80 ? 2 : 10, ticks = 1;

    for (int power = resolution & 0x7f; power > 0; power--) {
        if (__builtin_mul_overflow(ticks, base, &ticks))
            return 0;
    }
    return ticks;
}

static bool read_interface_options(struct capture *capture, const struct block *block,
                                   struct pcapng_interface *interface)
{
    for (uint32_t at = 8; at + 4 <= block->size;) {
        uint16_t code = reader_u16(capture, block->body + at);
        uint32_t length = reader_u16(capture, block->body + at + 2);
        const uint8_t *value = block->body + at + 4;

        if (code == END_OF_OPTIONS)
            break;
        at += 4 + (length + 3) / 4 * 4;
        if (at > block->size)
            return reader_damaged(capture, "an option runs past its block");
        if (code == TIME_RESOLUTION && length == 1)
            interface->ticks_per_second = ticks_per_second(*value);
        /* The offset is signed, and unsigned arithmetic wraps to the same sum. */
        if (code == TIME_OFFSET && length == 8)
            interface->offset_nanoseconds = reader_u64(capture, value) * NANOSECONDS_PER_SECOND;
    }
    if (interface->ticks_per_second == 0)
        return reader_damaged(capture, "an interface has an impossible time resolution");
    if (NANOSECONDS_PER_SECOND % interface->ticks_per_second == 0)
        interface->tick_nanoseconds = NANOSECONDS_PER_SECOND / interface->ticks_per_second;
    return true;
}

static bool read_interface(struct capture *capture, const struct block *block)
{
    if (block->size < 8)
        return reader_damaged(capture, "an interface description is too short");
    if (capture->interface_count == MOST_INTERFACES)
        return reader_damaged(capture, "a section has too many interfaces");

    struct pcapng_interface interface = {
        .ticks_per_second = 1000000,
        .snap_length = reader_u32(capture, block->body + 4),
        .link_type = reader_u16(capture, block->body),
    };
    if (!read_interface_options(capture, block, &interface))
        return false;

    if (capture->interface_count == capture->interface_capacity) {
        uint32_t capacity = 2 * capture->interface_capacity + 4;
        struct pcapng_interface *grown = realloc(capture->interfaces, capacity * sizeof *grown);
        if (grown == NULL)
            return reader_fail(capture, "out of memory");
        capture->interfaces = grown;
        capture->interface_capacity = capacity;
    }
    capture->interfaces[capture->interface_count++] = interface;
    return true;
}

static uint64_t nanoseconds_of(const struct pcapng_interface *interface, uint64_t ticks)
{
    if (interface->tick_nanoseconds != 0)
        return interface->offset_nanoseconds + ticks * interface->tick_nanoseconds;
    return interface->offset_nanoseconds +
           (uint64_t)((unsigned __int128)ticks * NANOSECONDS_PER_SECOND /
                      interface->ticks_per_second);
}

static inline bool read_packet(struct capture *capture, const struct block *block,
                               struct capture_frame *frame)
{
    const uint8_t *body = block->body;
    uint32_t header_size = block->type == SIMPLE_PACKET ? 4 : 20;
    if (block->size < header_size)
        return reader_damaged(capture, "a packet block is too short");

    uint32_t index = block->type == ENHANCED_PACKET   ? reader_u32(capture, body)
                     : block->type == OBSOLETE_PACKET ? reader_u16(capture, body)
                                                      : 0;
    if (index >= capture->interface_count)
        return reader_damaged(capture, "a frame names an interface that was not described");
    const struct pcapng_interface *interface = &capture->interfaces[index];

    uint32_t wire_length = reader_u32(capture, body + header_size - 4), length;
    if (block->type == SIMPLE_PACKET) {
        /* It has no length or time of its own. */
        bool cut = interface->snap_length != 0 && interface->snap_length < wire_length;
        length = cut ? interface->snap_length : wire_length;
    } else {
        uint64_t high = reader_u32(capture, body + 4), low = reader_u32(capture, body + 8);
        capture->latest_nanoseconds = nanoseconds_of(interface, high << 32 | low);
        length = reader_u32(capture, body + 12);
    }
    if (length > block->size - header_size || length > CAPTURE_LARGEST_FRAME)
        return reader_damaged(capture, "a frame has an impossible length");

    *frame = (struct capture_frame){
        .data = body + header_size,
        .length = length,
        .wire_length = wire_length > length ? wire_length : length,
        .nanoseconds = capture->latest_nanoseconds,
    };
    return interface->link_type == LINK_TYPE_ETHERNET ||
           reader_make_ethernet(capture, interface->link_type, frame);
}

/* Reads the blocks before the next packet block, and leaves the cursor on that. */
static inline bool peek_packet(struct capture *capture, struct block *block)
{
    while (peek_block(capture, block)) {
        uint32_t type = block->type;
        if (type == ENHANCED_PACKET || type == SIMPLE_PACKET || type == OBSOLETE_PACKET)
            return true;
        if (type == PCAPNG_SECTION_HEADER && !read_section(capture, block))
            return false;
        if (type == INTERFACE_DESCRIPTION && !read_interface(capture, block))
            return false;
        consume_block(capture, block);
    }
    return false;
}

static bool pcapng_next(struct capture *capture, struct capture_frame *frame)
{
    struct block block = {0};

    if (!peek_packet(capture, &block) || !read_packet(capture, &block, frame))
        return false;
    consume_block(capture, &block);
    return true;
}

bool pcapng_begin(struct capture *capture)
{
    struct block block = {0};
    struct capture_frame first;

    /* A look at the first frame refuses a wrong link type before any work is done. */
    capture->next = pcapng_next;
    if (peek_packet(capture, &block))
        read_packet(capture, &block, &first);
    if (!capture->failed && window_position(&capture->window) == 0)
        return reader_fail(capture, "is cut short or damaged inside its pcapng header");
    return !capture->failed;
}
