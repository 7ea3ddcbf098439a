#include "host_fullmatch/slow_path/packet.h"

#include <string.h>

#define VLAN_ID_MASK 0xfff
#define MPLS_ENTRY_BYTES 4
#define PPPOE_BYTES 6

static uint16_t take_ethernet(struct packet *packet, struct rest *rest)
{
    const uint8_t *header = rest_take(rest, ETHERNET_BYTES);
    if (!header)
        return ETHERTYPE_NONE;
    packet->mac_addresses = header;
    return wire_u16(header + MAC_ADDRESSES_BYTES);
}

static uint16_t take_tag(struct packet *packet, struct rest *rest)
{
    const uint8_t *tag = rest_take(rest, TAG_BYTES);
    if (!tag)
        return ETHERTYPE_NONE;
    if (packet->tag_count < MOST_TAGS)
        packet->tags[packet->tag_count++] = wire_u16(tag) & VLAN_ID_MASK;
    return wire_u16(tag + 2);
}

/* MPLS does not say what it carries. A pseudowire begins with a control word, or without one
 * with a MAC address that may look like the start of IP. */
static uint16_t take_labels(struct rest *rest)
{
    const uint8_t *entry;
    do
        entry = rest_take(rest, MPLS_ENTRY_BYTES);
    while (entry && !(entry[2] & 1));
    if (!entry || !rest->length)
        return ETHERTYPE_NONE;
    if (rest->bytes[0] >> 4 == 0)
        return rest_take(rest, MPLS_ENTRY_BYTES) ? ETHERTYPE_ETHERNET : ETHERTYPE_NONE;
    struct packet guess = {.ethertype = ethertype_by_version(*rest), .ip = *rest};
    return packet_is_sound(&guess) ? guess.ethertype : ETHERTYPE_NONE;
}

static uint16_t take_service_header(struct rest *rest)
{
    static const uint16_t next_types[] = {
        [1] = ETHERTYPE_IP4, [2] = ETHERTYPE_IP6, [3] = ETHERTYPE_ETHERNET, [5] = ETHERTYPE_MPLS};
    const uint8_t *base = rest_take(rest, 4);
    uint32_t words = base ? base[1] & 0x3f : 0;
    if (words < 2 || !rest_take(rest, 4 * (words - 1)) ||
        base[3] >= sizeof next_types / sizeof *next_types)
        return ETHERTYPE_NONE;
    return next_types[base[3]];
}

/* Returns the type of what follows. */
static uint16_t take_link_header(struct packet *packet, uint16_t ethertype, struct rest *rest)
{
    switch (ethertype) {
    case ETHERTYPE_ETHERNET:
        return take_ethernet(packet, rest);
    case ETHERTYPE_TAG:
    case ETHERTYPE_QINQ:
    case ETHERTYPE_QINQ_LEGACY:
        return take_tag(packet, rest);
    case ETHERTYPE_MPLS:
    case ETHERTYPE_MPLS_MULTICAST:
        return take_labels(rest);
    case ETHERTYPE_PPPOE:
        return rest_take(rest, PPPOE_BYTES) ? ETHERTYPE_PPP : ETHERTYPE_NONE;
    case ETHERTYPE_PPP:
        return take_ppp(rest);
    case ETHERTYPE_BACKBONE:
        return rest_take(rest, 4) ? ETHERTYPE_ETHERNET : ETHERTYPE_NONE;
    case ETHERTYPE_FABRIC_PATH:
        return rest_take(rest, 2) ? ETHERTYPE_ETHERNET : ETHERTYPE_NONE;
    case ETHERTYPE_VN_TAG: {
        const uint8_t *tag = rest_take(rest, 6);
        return tag ? wire_u16(tag + 4) : ETHERTYPE_NONE;
    }
    case ETHERTYPE_NSH:
        return take_service_header(rest);
    default:
        return ETHERTYPE_NONE;
    }
}

bool packet_find(struct packet *packet, uint16_t ethertype, struct rest rest)
{
    while (ethertype != ETHERTYPE_IP4 && ethertype != ETHERTYPE_IP6) {
        ethertype = take_link_header(packet, ethertype, &rest);
        if (ethertype == ETHERTYPE_NONE)
            return false;
    }
    packet->ethertype = ethertype;
    packet->ip = rest;
    return true;
}

static uint32_t header_length(const struct packet *packet)
{
    return packet->ethertype == ETHERTYPE_IP4 ? 4 * (packet->ip.bytes[0] & 0xfu) : IP6_BYTES;
}

/* Segmentation offload leaves a length of 0. */
static uint32_t total_length(const struct packet *packet)
{
    bool is_ip4 = packet->ethertype == ETHERTYPE_IP4;
    uint32_t stated = wire_u16(packet->ip.bytes + (is_ip4 ? 2 : 4));
    return stated ? stated + (is_ip4 ? 0 : IP6_BYTES) : packet->ip.length;
}

bool packet_is_sound(const struct packet *packet)
{
    const struct rest *ip = &packet->ip;
    if (ip->length < IP4_BYTES || packet->ethertype == ETHERTYPE_NONE ||
        packet->ethertype != ethertype_by_version(*ip))
        return false;
    uint32_t header = header_length(packet), total = total_length(packet);
    return header >= IP4_BYTES && header <= ip->length && header <= total &&
           total <= ip->length + ip->missing;
}

struct rest packet_payload(const struct packet *packet)
{
    uint32_t header = header_length(packet), total = total_length(packet);
    uint32_t present = total < packet->ip.length ? total : packet->ip.length;
    return (struct rest){packet->ip.bytes + header, present - header, total - present};
}

uint8_t *packet_write_link_header(const struct packet *packet, uint8_t *frame)
{
    memcpy(frame, packet->mac_addresses, MAC_ADDRESSES_BYTES);
    frame += MAC_ADDRESSES_BYTES;
    for (uint32_t i = 0; i < packet->tag_count; i++, frame += TAG_BYTES) {
        wire_put_u16(frame, ETHERTYPE_TAG);
        wire_put_u16(frame + 2, packet->tags[i]);
    }
    wire_put_u16(frame, packet->ethertype);
    return frame + 2;
}

uint8_t *packet_write(const struct packet *packet, uint8_t *frame)
{
    const uint32_t most = IP6_BYTES + LARGEST_IP_LENGTH;
    uint32_t length = packet->ip.length < most ? packet->ip.length : most;
    frame = packet_write_link_header(packet, frame);
    memcpy(frame, packet->ip.bytes, length);
    return frame + length;
}
