#ifndef WEIR_DPDK_CHECKSUM_H
#define WEIR_DPDK_CHECKSUM_H

#include <stdint.h>

/* Sums are in the frame's byte order, and not yet folded or inverted. */
uint32_t checksum_sum(const uint8_t *bytes, uint32_t length);
uint32_t checksum_pseudo_header(const uint8_t *network, const uint8_t *transport, uint8_t protocol,
                                uint32_t length);

static inline uint16_t checksum_fold(uint32_t sum)
{
    sum = (sum & 0xffff) + (sum >> 16);
    return (uint16_t)(sum + (sum >> 16));
}

#endif
