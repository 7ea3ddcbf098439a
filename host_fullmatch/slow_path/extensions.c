#include "host_fullmatch/slow_path/extensions.h"

#include <netinet/in.h>
#include <string.h>

#include "p4src/constants.h"

#define PROTOCOL_SHIM6 140
#define SEGMENT_ROUTING 4
#define UNIT 8
#define ADDRESS_BYTES 16
#define OFFSET_AND_MORE_FRAGMENTS 0xfff9

/* The size of the extension header that `rest` begins with, or 0 if it is none. */
static uint32_t extension_size(uint8_t protocol, struct rest rest)
{
    bool has_start = rest.length >= UNIT;
    uint32_t stated = has_start ? rest.bytes[1] : 0;

    switch (protocol) {
    case IPPROTO_HOPOPTS:
    case IPPROTO_ROUTING:
    case IPPROTO_DSTOPTS:
    case PROTOCOL_SHIM6:
        return UNIT + UNIT * stated;
    case IPPROTO_AH:
        return UNIT + 4 * stated;
    case IPPROTO_FRAGMENT:
        return has_start && wire_u16(rest.bytes + 2) & OFFSET_AND_MORE_FRAGMENTS ? 0 : UNIT;
    default:
        return 0;
    }
}

bool transport_find(struct transport *transport, const struct packet *packet)
{
    if (!packet_is_sound(packet))
        return false;
    bool is_ip4 = packet->ethertype == ETHERTYPE_IP4;
    *transport = (struct transport){
        .protocol = packet->ip.bytes + (is_ip4 ? 9 : IP6_NEXT_HEADER_AT),
        .rest = packet_payload(packet),
    };
    if (is_ip4)
        return true;

    for (uint32_t size; (size = extension_size(*transport->protocol, transport->rest));) {
        const uint8_t *extension = rest_take(&transport->rest, size);
        if (!extension)
            return false;
        bool has_segments_left = *transport->protocol == IPPROTO_ROUTING && extension[3];
        if (has_segments_left && size >= UNIT + ADDRESS_BYTES)
            transport->routing = extension;
        transport->protocol = extension;
    }
    /* Without a stated length, a packet is as long as its frame. */
    return transport->rest.bytes + transport->rest.length - packet->ip.bytes <=
           IP6_BYTES + LARGEST_IP_LENGTH;
}

bool extensions_fit_parser(const struct packet *packet, const struct transport *transport,
                           uint32_t longest_chain)
{
    return transport->rest.bytes - packet->ip.bytes <=
           IP6_BYTES + (longest_chain ? longest_chain : WEIR_LONGEST_CHAIN);
}

static uint8_t *write_final_destination(const struct transport *transport, uint8_t *at)
{
    const uint8_t *routing = transport->routing;
    /* A segment routing header lists its addresses backwards. */
    size_t units_before = routing[2] == SEGMENT_ROUTING ? 1 : routing[1] - 1;

    memcpy(at, routing, UNIT);
    at[0] = *transport->protocol;
    at[1] = ADDRESS_BYTES / UNIT;
    memcpy(at + UNIT, routing + UNIT * units_before, ADDRESS_BYTES);
    return at + UNIT + ADDRESS_BYTES;
}

uint8_t *extensions_strip(const struct packet *packet, const struct transport *transport,
                          uint8_t *frame)
{
    uint8_t *ip = packet_write_link_header(packet, frame);
    uint8_t *end = ip + IP6_BYTES;

    memcpy(ip, packet->ip.bytes, IP6_BYTES);
    ip[IP6_NEXT_HEADER_AT] = transport->routing ? IPPROTO_ROUTING : *transport->protocol;
    if (transport->routing)
        end = write_final_destination(transport, end);
    memcpy(end, transport->rest.bytes, transport->rest.length);
    end += transport->rest.length;
    wire_put_u16(ip + 4, end - ip - IP6_BYTES + transport->rest.missing);
    return end;
}
