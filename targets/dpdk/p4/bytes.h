/* Big-endian loads and stores at any alignment. */
#ifndef WEIR_P4_BYTES_H
#define WEIR_P4_BYTES_H

#include <endian.h>
#include <stdint.h>
#include <string.h>

typedef unsigned __int128 p4_uint128;
typedef __int128 p4_int128;

static inline p4_uint128 p4_ones(unsigned width)
{
    return ~(p4_uint128)0 >> (128 - width);
}

static inline uint8_t p4_load_8(const uint8_t *bytes)
{
    return *bytes;
}

static inline void p4_store_8(uint8_t *bytes, uint8_t value)
{
    *bytes = value;
}

#define P4_DEFINE_LOAD_AND_STORE(bits)                                       \
    static inline uint##bits##_t p4_load_##bits(const uint8_t *bytes)        \
    {                                                                        \
        uint##bits##_t value;                                                \
        memcpy(&value, bytes, sizeof value);                                 \
        return be##bits##toh(value);                                         \
    }                                                                        \
    static inline void p4_store_##bits(uint8_t *bytes, uint##bits##_t value) \
    {                                                                        \
        value = htobe##bits(value);                                          \
        memcpy(bytes, &value, sizeof value);                                 \
    }

P4_DEFINE_LOAD_AND_STORE(16)
P4_DEFINE_LOAD_AND_STORE(32)
P4_DEFINE_LOAD_AND_STORE(64)

#endif
