#include "targets/dpdk/ports/headers.h"

#define ETH_P_VN_TAG 0x8926
#define ETH_P_FABRICPATH 0x8903
#define PPP_IPV4 0x21
#define PPP_IPV6 0x57
#define MPLS_BYTES 4
#define PPPOE_BYTES 8

/* Each of these ends with the type of what follows it. */
static uint32_t shim_length(uint16_t type)
{
    switch (type) {
    case ETH_P_8021Q:
    case ETH_P_8021AD:
    case ETH_P_QINQ1:
        return VLAN_TAG_BYTES;
    case ETH_P_VN_TAG:
        return 6;
    case ETH_P_FABRICPATH:
        return 2 + ETH_HLEN;
    case ETH_P_8021AH:
        return 4 + ETH_HLEN;
    default:
        return 0;
    }
}

static uint32_t if_whole(const uint8_t *frame, uint32_t length, uint32_t at)
{
    if (at + IPV4_BYTES > length)
        return 0;
    return is_ipv4(frame + at) || (frame[at] >> 4 == 6 && at + IPV6_BYTES <= length) ? at : 0;
}

uint32_t find_ip_header(const uint8_t *frame, uint32_t length)
{
    for (uint32_t at = ETH_HLEN; at + IPV4_BYTES <= length;) {
        uint16_t type = load_16(frame + at - 2);

        if (type == ETH_P_IP || type == ETH_P_IPV6)
            return if_whole(frame, length, at);
        if (type == ETH_P_PPP_SES) {
            uint16_t inside = load_16(frame + at + PPPOE_BYTES - 2);
            bool is_ip = inside == PPP_IPV4 || inside == PPP_IPV6;
            return is_ip ? if_whole(frame, length, at + PPPOE_BYTES) : 0;
        }
        if (type == ETH_P_MPLS_UC || type == ETH_P_MPLS_MC) {
            do
                at += MPLS_BYTES;
            while (at + IPV4_BYTES <= length && !(frame[at - 2] & 1));
            if (at >= length || frame[at] >> 4)
                return if_whole(frame, length, at);
            /* A control word, then Ethernet. */
            at += MPLS_BYTES + ETH_HLEN;
        } else if (shim_length(type)) {
            at += shim_length(type);
        } else {
            break;
        }
    }
    return 0;
}

struct ip_addresses find_ip_addresses(const uint8_t *frame, uint32_t length)
{
    uint32_t at = find_ip_header(frame, length);

    if (!at)
        return (struct ip_addresses){0};
    return is_ipv4(frame + at) ? (struct ip_addresses){frame + at + IPV4_SOURCE_AT, 4}
                               : (struct ip_addresses){frame + at + IPV6_SOURCE_AT, 16};
}
