#include "host_fullmatch/slow_path/tunnels.h"

#include <netinet/in.h>

#include "host_fullmatch/slow_path/extensions.h"
#include "p4src/constants.h"

#define UDP_BYTES 8
#define VXLAN_HAS_NETWORK_ID 0x08

enum gre_flag {
    GRE_CHECKSUM = 0x8000,
    GRE_ROUTING = 0x4000,
    GRE_KEY = 0x2000,
    GRE_SEQUENCE = 0x1000,
    GRE_ACKNOWLEDGEMENT = 0x0080,
    GRE_VERSION = 0x0007,
};

/* Each of these passes a tunnel's header, and returns the ethertype of what follows. */

static uint16_t take_erspan(struct rest *rest, unsigned version)
{
    const uint8_t *header = rest_take(rest, version == 1 ? 8 : 12);
    if (!header || header[0] >> 4 != version)
        return ETHERTYPE_NONE;
    bool has_subheader = version == 2 && header[11] & 1;
    return rest_take(rest, has_subheader ? 8 : 0) ? ETHERTYPE_ETHERNET : ETHERTYPE_NONE;
}

static bool take_source_routes(struct rest *rest)
{
    for (const uint8_t *route; (route = rest_take(rest, 4)) && rest_take(rest, route[3]);)
        if (!wire_u16(route) && !route[3])
            return true;
    return false;
}

static uint16_t take_gre(struct rest *rest)
{
    const uint8_t *header = rest_take(rest, 4);
    if (!header)
        return ETHERTYPE_NONE;
    uint16_t flags = wire_u16(header), type = wire_u16(header + 2);
    unsigned version = flags & GRE_VERSION;
    uint32_t words = !!(flags & (GRE_CHECKSUM | GRE_ROUTING)) + !!(flags & GRE_KEY) +
                     !!(flags & GRE_SEQUENCE) + (version == 1 && flags & GRE_ACKNOWLEDGEMENT);
    if (version > 1 || !rest_take(rest, 4 * words) ||
        (flags & GRE_ROUTING && !take_source_routes(rest)))
        return ETHERTYPE_NONE;

    /* ERSPAN I has no header of its own, and differs from II by having no sequence number. */
    if (type == ETHERTYPE_ERSPAN)
        return flags & GRE_SEQUENCE ? take_erspan(rest, 1) : ETHERTYPE_ETHERNET;
    return type == ETHERTYPE_ERSPAN_3 ? take_erspan(rest, 2) : type;
}

static uint16_t take_vxlan(struct rest *rest)
{
    const uint8_t *header = rest_take(rest, 8);
    return header && header[0] & VXLAN_HAS_NETWORK_ID ? ETHERTYPE_ETHERNET : ETHERTYPE_NONE;
}

static uint16_t take_geneve(struct rest *rest)
{
    const uint8_t *header = rest_take(rest, 8);
    if (!header || header[0] >> 6 != 0 || !rest_take(rest, 4 * (header[0] & 0x3fu)))
        return ETHERTYPE_NONE;
    return wire_u16(header + 2);
}

static uint16_t take_teredo(struct rest *rest)
{
    const uint16_t origin = 0, authentication = 1;

    if (rest->length >= 4 && wire_u16(rest->bytes) == authentication)
        rest_take(rest, 13u + rest->bytes[2] + rest->bytes[3]);
    if (rest->length >= 2 && wire_u16(rest->bytes) == origin)
        rest_take(rest, 8);
    /* Nothing marks Teredo but an IPv6 packet that fills the datagram. */
    bool fills = rest->length >= IP6_BYTES &&
                 wire_u16(rest->bytes + 4) == rest->length + rest->missing - IP6_BYTES;
    return fills ? ETHERTYPE_IP6 : ETHERTYPE_NONE;
}

static bool find_inner(const struct packet *outer, struct packet *inner, uint16_t ethertype,
                       struct rest rest)
{
    *inner = (struct packet){.mac_addresses = outer->mac_addresses};
    return packet_find(inner, ethertype, rest) && packet_is_sound(inner);
}

static const char *open_udp(const struct packet *outer, struct packet *inner, struct rest rest)
{
    static const struct {
        uint16_t port;
        uint16_t (*take_header)(struct rest *rest);
        const char *name;
    } tunnels[] = {
        {WEIR_PORT_TEREDO, take_teredo, "teredo tunnel"},
        {WEIR_PORT_GENEVE, take_geneve, "geneve encapsulation"},
        {WEIR_PORT_VXLAN, take_vxlan, "vxlan encapsulation"},
    };
    const uint8_t *udp = rest_take(&rest, UDP_BYTES);
    if (!udp)
        return NULL;
    uint32_t stated = wire_u16(udp + 4);
    if (stated >= UDP_BYTES && stated - UDP_BYTES <= rest.length)
        rest = (struct rest){rest.bytes, stated - UDP_BYTES, 0};

    /* The receiver goes by the destination port, so the sender's choice of its own comes second. */
    const uint16_t ports[] = {wire_u16(udp + 2), wire_u16(udp)};
    for (size_t end = 0; end < 2; end++) {
        for (size_t i = 0; i < sizeof tunnels / sizeof *tunnels; i++) {
            if (tunnels[i].port != ports[end])
                continue;
            struct rest inside = rest;
            uint16_t ethertype = tunnels[i].take_header(&inside);
            if (find_inner(outer, inner, ethertype, inside))
                return tunnels[i].name;
        }
    }
    return NULL;
}

const char *tunnel_open(const struct packet *outer, struct packet *inner)
{
    struct transport transport;
    if (!transport_find(&transport, outer))
        return NULL;

    const char *ip_in_ip = outer->ethertype == ETHERTYPE_IP6 ? "ipv6 tunnel" : "ipv4 tunnel";
    switch (*transport.protocol) {
    case IPPROTO_IPIP:
        return find_inner(outer, inner, ETHERTYPE_IP4, transport.rest) ? ip_in_ip : NULL;
    case IPPROTO_IPV6:
        return find_inner(outer, inner, ETHERTYPE_IP6, transport.rest) ? ip_in_ip : NULL;
    case IPPROTO_GRE: {
        uint16_t ethertype = take_gre(&transport.rest);
        return find_inner(outer, inner, ethertype, transport.rest) ? "gre tunnel" : NULL;
    }
    case IPPROTO_UDP:
        return open_udp(outer, inner, transport.rest);
    default:
        return NULL;
    }
}
