#include "host_fullmatch/suspect.h"

#include <rte_ip.h>

#include "host_fullmatch/database.h"
#include "p4src/constants.h"

#define IPV4_MAPPED (UINT64_C(0xffff) << 32)

uint32_t suspect_protocol(const struct suspect *suspect)
{
    switch (suspect->header.protocol) {
    case WEIR_PROTOCOL_TCP:
        return DB_PROTOCOL_TCP;
    case WEIR_PROTOCOL_UDP:
        return DB_PROTOCOL_UDP;
    case WEIR_PROTOCOL_ICMP:
    case WEIR_PROTOCOL_ICMPV6:
        return DB_PROTOCOL_ICMP;
    default:
        return DB_PROTOCOL_IP;
    }
}

const uint8_t *suspect_transport(const struct suspect *suspect, uint32_t size)
{
    uint32_t offset = suspect->header.l4_offset;
    if (suspect_is(suspect, WEIR_FACT_FRAGMENT) || offset + size > suspect->frame_length)
        return NULL;
    return suspect->frame + offset;
}

uint32_t suspect_raw_views(const struct suspect *suspect)
{
    if (!suspect_is(suspect, WEIR_FACT_HAS_STREAM))
        return WEIR_VIEW_PACKET | WEIR_VIEW_LONE;
    if (suspect_is(suspect, WEIR_FACT_PEER_STREAM))
        return WEIR_VIEW_STREAM;
    return WEIR_VIEW_PACKET | WEIR_VIEW_SEGMENT | WEIR_VIEW_STREAM;
}

static struct endpoint read_address(const uint8_t *bytes, bool is_ipv6)
{
    if (is_ipv6)
        return (struct endpoint){read_big_endian(bytes, 8), read_big_endian(bytes + 8, 8), 0};
    return (struct endpoint){0, IPV4_MAPPED | read_big_endian(bytes, 4), 0};
}

static bool read_endpoints(struct suspect *suspect)
{
    bool is_ipv6 = suspect_is(suspect, WEIR_FACT_IPV6);
    size_t ip_end = suspect->header.l3_offset +
                    (is_ipv6 ? sizeof(struct rte_ipv6_hdr) : sizeof(struct rte_ipv4_hdr));
    if (is_ipv6 == suspect_is(suspect, WEIR_FACT_IPV4) || ip_end > suspect->frame_length)
        return false;

    /* Both headers end with their two addresses. */
    size_t address_size = is_ipv6 ? 16 : 4;
    struct endpoint sender = read_address(suspect->frame + ip_end - 2 * address_size, is_ipv6);
    struct endpoint receiver = read_address(suspect->frame + ip_end - address_size, is_ipv6);
    if (suspect_is(suspect, WEIR_FACT_HAS_PORTS)) {
        const uint8_t *ports = suspect_transport(suspect, 4);
        if (!ports)
            return false;
        sender.port = read_big_endian(ports, 2);
        receiver.port = read_big_endian(ports + 2, 2);
    }
    bool is_peers = suspect_is(suspect, WEIR_FACT_PEER_STREAM);
    suspect->source = is_peers ? receiver : sender;
    suspect->destination = is_peers ? sender : receiver;
    suspect->frame_destination = receiver;
    return true;
}

static bool window_is_sound(const struct weir_host *header)
{
    uint32_t size = header->window_to - header->window_from;
    return header->flow != 0 && size <= LARGEST_WINDOW &&
           header->new_from - header->window_from <= size;
}

bool suspect_parse(struct suspect *suspect)
{
    const struct weir_host *header = &suspect->header;
    uint32_t views = header->views;
    if (suspect_is(suspect, WEIR_FACT_PEER_STREAM))
        views &= WEIR_VIEW_STREAM | WEIR_VIEW_PROTOCOL;
    if (!suspect_is(suspect, WEIR_FACT_HAS_STREAM))
        views &= ~WEIR_VIEW_STREAM;

    bool is_sound =
        read_endpoints(suspect) && header->service < DB_SERVICES &&
        (uint32_t)header->payload_offset + header->payload_length <= suspect->frame_length &&
        (!(views & (WEIR_VIEW_STREAM | WEIR_VIEW_PROTOCOL)) || window_is_sound(header));
    suspect->views = is_sound ? views : 0;
    return is_sound;
}
