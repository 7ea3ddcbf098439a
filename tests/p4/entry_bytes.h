/* Encodes entries as control_plane/p4_entries.py does. Each function returns where it stopped. */
#ifndef WEIR_TESTS_P4_ENTRY_BYTES_H
#define WEIR_TESTS_P4_ENTRY_BYTES_H

#include "targets/dpdk/p4/entries.h"

static inline uint8_t *put(uint8_t *at, uint32_t value, size_t size)
{
    while (size-- > 0)
        *at++ = (uint8_t)(value >> 8 * size);
    return at;
}

static inline uint8_t *put_head(uint8_t *at, uint32_t table, uint32_t action,
                                enum p4_operation operation)
{
    return put(put(put(put(at, table, 4), action, 4), 0, 4), operation, 4);
}

/* The key of an IPv4 group table, in bank 0. */
static inline uint8_t *put_group_key(uint8_t *at, uint32_t address, uint32_t mask)
{
    return put(put(put(put(at, 0, 1), 1, 1), address & mask, 4), mask, 4);
}

#endif
