/* The little of a frame that ports must read before the P4 parser does. */
#ifndef WEIR_DPDK_PORTS_HEADERS_H
#define WEIR_DPDK_PORTS_HEADERS_H

#include <linux/if_ether.h>
#include <stdbool.h>
#include <stdint.h>

#define VLAN_TAG_BYTES 4
#define ETHERTYPE_AT 12
#define IPV4_BYTES 20
#define IPV4_LENGTH_AT 2
#define IPV4_ID_AT 4
#define IPV4_PROTOCOL_AT 9
#define IPV4_CHECKSUM_AT 10
#define IPV4_SOURCE_AT 12
#define IPV6_BYTES 40
#define IPV6_LENGTH_AT 4
#define IPV6_PROTOCOL_AT 6
#define IPV6_SOURCE_AT 8

static inline uint16_t load_16(const uint8_t *at)
{
    return (uint16_t)(at[0] << 8 | at[1]);
}

static inline uint32_t load_32(const uint8_t *at)
{
    return (uint32_t)load_16(at) << 16 | load_16(at + 2);
}

static inline void store_16(uint8_t *at, uint32_t value)
{
    at[0] = (uint8_t)(value >> 8);
    at[1] = (uint8_t)value;
}

static inline void store_32(uint8_t *at, uint32_t value)
{
    store_16(at, value >> 16);
    store_16(at + 2, value);
}

static inline bool is_ipv4(const uint8_t *network)
{
    return network[0] >> 4 == 4;
}

/* Where the outermost IP header begins, or 0 if the frame has no whole one. */
uint32_t find_ip_header(const uint8_t *frame, uint32_t length);

/* The source in that header, and right behind it the destination. `size` is of each, or 0. */
struct ip_addresses {
    const uint8_t *source;
    uint32_t size;
};

struct ip_addresses find_ip_addresses(const uint8_t *frame, uint32_t length);

#endif
