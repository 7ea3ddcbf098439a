#include "host_fullmatch/keywords/headers.h"

#include <netinet/in.h>
#include <netinet/ip_icmp.h>

#define FIXED_TCP_BYTES 20
#define SHORT_HEADER_BYTES 8
#define ICMP_TIMESTAMP_BYTES 20
#define IPV6_HEADER_BYTES 40

/* With its extension headers. */
static uint32_t ipv6_length(const uint8_t *ip, uint32_t available)
{
    uint32_t length = IPV6_HEADER_BYTES;
    for (uint8_t kind = ip[6]; length + 8 <= available;) {
        const uint8_t *extension = ip + length;
        if (kind == IPPROTO_HOPOPTS || kind == IPPROTO_ROUTING || kind == IPPROTO_DSTOPTS)
            length += 8 + 8 * extension[1];
        else if (kind == IPPROTO_AH)
            length += 8 + 4 * extension[1];
        else if (kind == IPPROTO_FRAGMENT)
            return length + 8;
        else
            break;
        kind = extension[0];
    }
    return length;
}

static bool network_header(const struct suspect *suspect, bool is_ipv6, struct bytes *header)
{
    if (suspect->frame_length == 0 || suspect_is(suspect, WEIR_FACT_IPV6) != is_ipv6)
        return false;
    const uint8_t *ip = suspect->frame + suspect->header.l3_offset;
    uint32_t available = suspect->frame_length - suspect->header.l3_offset;
    *header = (struct bytes){ip, is_ipv6 ? ipv6_length(ip, available) : 4u * (ip[0] & 0xf)};
    return header->length <= available;
}

static uint32_t icmpv4_length(uint8_t type)
{
    if (type == ICMP_TIMESTAMP || type == ICMP_TIMESTAMPREPLY)
        return ICMP_TIMESTAMP_BYTES;
    return type == ICMP_ADDRESS || type == ICMP_ADDRESSREPLY ? ICMP_MASKLEN : ICMP_MINLEN;
}

static bool transport_header(const struct suspect *suspect, uint8_t protocol, struct bytes *header)
{
    uint32_t length = protocol == IPPROTO_TCP ? FIXED_TCP_BYTES : SHORT_HEADER_BYTES;
    const uint8_t *bytes = suspect_transport(suspect, length);
    if (!bytes || suspect->header.protocol != protocol)
        return false;
    if (protocol == IPPROTO_TCP)
        length = 4u * (bytes[12] >> 4);
    else if (protocol == IPPROTO_ICMP)
        length = icmpv4_length(bytes[0]);
    *header = (struct bytes){suspect_transport(suspect, length), length};
    return header->data != NULL;
}

bool header_bytes(const struct suspect *suspect, uint32_t buffer, struct bytes *header)
{
    switch (buffer) {
    case WEIR_BUFFER_TCP_HEADER:
        return transport_header(suspect, IPPROTO_TCP, header);
    case WEIR_BUFFER_UDP_HEADER:
        return transport_header(suspect, IPPROTO_UDP, header);
    case WEIR_BUFFER_ICMPV4_HEADER:
        return transport_header(suspect, IPPROTO_ICMP, header);
    case WEIR_BUFFER_ICMPV6_HEADER:
        return transport_header(suspect, IPPROTO_ICMPV6, header);
    default:
        return network_header(suspect, buffer == WEIR_BUFFER_IPV6_HEADER, header);
    }
}
