/* What a card's MAC reports: whether the IPv4, TCP and UDP checksums are right. */
#include "targets/dpdk/checksum.h"

#include <rte_ip.h>

#include "microc/routing.h"

#define ALL_ONES 0xffff

uint32_t checksum_sum(const uint8_t *bytes, uint32_t length)
{
    return rte_raw_cksum(bytes, length);
}

uint32_t checksum_pseudo_header(const uint8_t *network, const uint8_t *transport, uint8_t protocol,
                                uint32_t length)
{
    rte_be32_t rest[] = {rte_cpu_to_be_32(length), rte_cpu_to_be_32(protocol)};
    uint32_t sum = checksum_sum((const uint8_t *)rest, sizeof rest);

    if (network[0] >> 4 == 4)
        return sum + checksum_sum(network + offsetof(struct rte_ipv4_hdr, src_addr), 8);

    struct weir_frame headers = {.bytes = (uint8_t *)network, .length = transport - network};
    return sum + checksum_sum(network + offsetof(struct rte_ipv6_hdr, src_addr), 16) +
           checksum_sum(network + weir_final_destination(&headers, 0, headers.length), 16);
}

int weir_frame_checksums_hold(const struct weir_frame *frame,
                              const struct weir_dpi_request *request, uint32_t end)
{
    const uint8_t *network = frame->bytes + request->l3_offset;
    const uint8_t *transport = frame->bytes + request->l4_offset;
    uint32_t length = end - request->l4_offset;
    int is_ipv4 = request->ip_version == 4;

    if (is_ipv4 && checksum_sum(network, request->l4_offset - request->l3_offset) != ALL_ONES)
        return 0;
    if (request->shape == WEIR_SHAPE_FRAGMENT ||
        (request->protocol != WEIR_PROTOCOL_TCP && request->protocol != WEIR_PROTOCOL_UDP))
        return 1;
    /* A UDP sender may leave the checksum out. */
    if (request->protocol == WEIR_PROTOCOL_UDP && !transport[6] && !transport[7])
        return 1;

    uint32_t sum = checksum_pseudo_header(network, transport, request->protocol, length);
    return (sum + checksum_sum(transport, length)) % ALL_ONES == 0;
}
