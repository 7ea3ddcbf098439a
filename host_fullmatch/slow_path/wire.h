/* Bytes from the wire, and the numbers that say what they are. */
#ifndef WEIR_SLOW_PATH_WIRE_H
#define WEIR_SLOW_PATH_WIRE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define MAC_ADDRESSES_BYTES 12
#define ETHERNET_BYTES 14

enum ethertype {
    ETHERTYPE_NONE = 0,
    ETHERTYPE_IP4 = 0x0800,
    ETHERTYPE_ERSPAN_3 = 0x22eb,
    ETHERTYPE_ETHERNET = 0x6558,
    ETHERTYPE_TAG = 0x8100,
    ETHERTYPE_IP6 = 0x86dd,
    ETHERTYPE_PPP = 0x880b,
    ETHERTYPE_MPLS = 0x8847,
    ETHERTYPE_MPLS_MULTICAST = 0x8848,
    ETHERTYPE_PPPOE = 0x8864,
    ETHERTYPE_QINQ = 0x88a8,
    ETHERTYPE_ERSPAN = 0x88be,
    ETHERTYPE_BACKBONE = 0x88e7,
    ETHERTYPE_FABRIC_PATH = 0x8903,
    ETHERTYPE_VN_TAG = 0x8926,
    ETHERTYPE_NSH = 0x894f,
    ETHERTYPE_QINQ_LEGACY = 0x9100,
};

/* What is left of a frame. */
struct rest {
    const uint8_t *bytes;
    uint32_t length;
    uint32_t missing; /* Bytes after those, which a snap length cut off. */
};

/* The next `count` bytes, which are passed over, or NULL if there are fewer. */
static inline const uint8_t *rest_take(struct rest *rest, uint32_t count)
{
    const uint8_t *taken = rest->bytes;
    if (count > rest->length)
        return NULL;
    rest->bytes += count;
    rest->length -= count;
    return taken;
}

static inline uint16_t wire_u16(const uint8_t *at)
{
    return (uint16_t)(at[0] << 8 | at[1]);
}

static inline void wire_put_u16(uint8_t *at, uint32_t value)
{
    at[0] = (uint8_t)(value >> 8);
    at[1] = (uint8_t)value;
}

/* For a packet that nothing but its first four bits describes. */
static inline uint16_t ethertype_by_version(struct rest packet)
{
    unsigned version = packet.length ? packet.bytes[0] >> 4 : 0;
    return version == 4 ? ETHERTYPE_IP4 : version == 6 ? ETHERTYPE_IP6 : ETHERTYPE_NONE;
}

/* Passes a PPP header, whose address may be left out and whose protocol may be one byte. */
static inline uint16_t take_ppp(struct rest *rest)
{
    if (rest->length && rest->bytes[0] == 0xff)
        rest_take(rest, 2);
    bool is_short = rest->length && rest->bytes[0] & 1;
    const uint8_t *protocol = rest_take(rest, is_short ? 1 : 2);
    if (!protocol)
        return ETHERTYPE_NONE;
    switch (is_short ? protocol[0] : wire_u16(protocol)) {
    case 0x21:
        return ETHERTYPE_IP4;
    case 0x57:
        return ETHERTYPE_IP6;
    case 0x281:
    case 0x283:
        return ETHERTYPE_MPLS;
    default:
        return ETHERTYPE_NONE;
    }
}

#endif
