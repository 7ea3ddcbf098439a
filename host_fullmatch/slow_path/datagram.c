#include "host_fullmatch/slow_path/datagram.h"

#include <rte_ip.h>
#include <stdlib.h>
#include <string.h>

#include "host_fullmatch/slow_path/extensions.h"

#define IP6_FRAGMENT_BYTES 8
#define NO_OWNER UINT16_MAX

/* The datagram's start has the link and IP headers in front of its data. */
struct piece {
    struct piece *next;
    uint32_t offset;
    uint32_t length;
    uint32_t ip_at;
    uint32_t data_at;
    uint8_t protocol;
    uint8_t bytes[];
};

/* A sender could make two CRCs agree. */
static void note_options(struct route *route, const uint8_t *options, uint32_t length)
{
    SHA1_CTX context;

    if (length == 0)
        return;
    SHA1Init(&context);
    SHA1Update(&context, options, length);
    SHA1Final(route->options_digest, &context);
}

static void read_ip4(struct fragment *fragment, const uint8_t *ip)
{
    uint16_t field = wire_u16(ip + 6);

    memcpy(fragment->key.addresses, ip + 12, 8);
    fragment->key.id = wire_u16(ip + 4);
    fragment->key.protocol = fragment->protocol = ip[9];
    fragment->offset = (field & RTE_IPV4_HDR_OFFSET_MASK) * FRAGMENT_UNIT;
    fragment->is_last = !(field & RTE_IPV4_HDR_MF_FLAG);
    fragment->route = (struct route){.fields = {ip[1], ip[8], field >> RTE_IPV4_HDR_DF_SHIFT}};
    note_options(&fragment->route, ip + IP4_BYTES, fragment->header_length - IP4_BYTES);
}

static bool read_ip6(struct fragment *fragment, const uint8_t *ip)
{
    const uint8_t *header = rest_take(&fragment->data, IP6_FRAGMENT_BYTES);
    if (!header)
        return false;
    memcpy(fragment->key.addresses, ip + 8, 32);
    memcpy(&fragment->key.id, header + 4, sizeof fragment->key.id);
    fragment->protocol = header[0];
    fragment->offset = wire_u16(header + 2) & RTE_IPV6_EHDR_FO_MASK;
    fragment->is_last = !(header[3] & RTE_IPV6_EHDR_MF_MASK);
    fragment->route = (struct route){.fields = {ip[0], ip[1], ip[2], ip[3], ip[7]}};
    note_options(&fragment->route, ip + IP6_BYTES, fragment->header_length - IP6_BYTES);
    return true;
}

bool fragment_read(struct fragment *fragment, const struct packet *packet, uint8_t tunnels)
{
    const uint8_t *ip = packet->ip.bytes;
    struct transport transport;

    if (!transport_find(&transport, packet) || transport.rest.missing)
        return false;
    *fragment = (struct fragment){
        .key = {.ethertype = packet->ethertype, .tunnels = tunnels},
        .packet = packet,
        .header_length = transport.rest.bytes - ip,
        .protocol_at = transport.protocol - ip,
        .data = transport.rest,
    };
    memcpy(fragment->key.tags, packet->tags, sizeof packet->tags);
    if (packet->ethertype == ETHERTYPE_IP4)
        read_ip4(fragment, ip);
    else if (!read_ip6(fragment, ip))
        return false;
    memcpy(fragment->route.next_hop, packet->mac_addresses, sizeof fragment->route.next_hop);
    return fragment->offset + fragment->data.length <= LARGEST_IP_LENGTH;
}

static uint32_t units_in(uint32_t bytes)
{
    return (bytes + FRAGMENT_UNIT - 1) / FRAGMENT_UNIT;
}

static void mark_present(struct datagram *datagram, const struct piece *piece)
{
    uint32_t end = units_in(piece->offset + piece->length);
    uint32_t *next = &datagram->units_in_order;

    if (end > datagram->units_known) {
        uint32_t known = RTE_ALIGN_CEIL(end, 8);
        memset(datagram->is_present + datagram->units_known / 8, 0,
               (known - datagram->units_known) / 8);
        datagram->units_known = known;
    }
    for (uint32_t unit = piece->offset / FRAGMENT_UNIT; unit < end; unit++)
        datagram->is_present[unit / 8] |= 1u << unit % 8;
    while (*next < datagram->units_known && datagram->is_present[*next / 8] >> *next % 8 & 1)
        ++*next;
}

/* Returns how many of the fragment's bytes count: only at the end can a part of a unit. */
static uint32_t note_end(struct datagram *datagram, const struct fragment *fragment)
{
    uint32_t length = fragment->data.length;

    if (fragment->is_last && !datagram->has_end) {
        datagram->has_end = true;
        datagram->end = fragment->offset + length;
    }
    if (fragment->is_last && fragment->offset + length == datagram->end)
        return length;
    datagram->is_ambiguous |= fragment->is_last || length % FRAGMENT_UNIT;
    return length - length % FRAGMENT_UNIT;
}

static void keep_headers(struct piece *piece, const struct fragment *fragment)
{
    uint8_t *ip = packet_write_link_header(fragment->packet, piece->bytes);

    memcpy(ip, fragment->packet->ip.bytes, fragment->header_length);
    ip[fragment->protocol_at] = fragment->protocol;
    piece->ip_at = ip - piece->bytes;
    piece->data_at = piece->ip_at + fragment->header_length;
}

bool datagram_add(struct datagram *datagram, const struct fragment *fragment)
{
    bool is_start = fragment->offset == 0 && !datagram->start;
    size_t size = sizeof(struct piece) + fragment->data.length +
                  (is_start ? LARGEST_LINK_HEADER + fragment->header_length : 0);
    struct piece *piece = malloc(size);
    if (!piece)
        return false;

    *piece = (struct piece){
        .offset = fragment->offset,
        .length = note_end(datagram, fragment),
        .protocol = fragment->protocol,
    };
    if (is_start) {
        keep_headers(piece, fragment);
        datagram->start = piece;
    }
    memcpy(piece->bytes + piece->data_at, fragment->data.bytes, piece->length);
    datagram->is_uneven |= datagram->last_piece &&
                           memcmp(&fragment->route, &datagram->route, sizeof datagram->route) != 0;
    datagram->route = fragment->route;
    if (datagram->last_piece)
        datagram->last_piece->next = piece;
    else
        datagram->first_piece = piece;
    datagram->last_piece = piece;
    datagram->piece_bytes += size;
    mark_present(datagram, piece);
    return true;
}

bool datagram_is_complete(const struct datagram *datagram)
{
    return datagram->start && datagram->has_end &&
           datagram->units_in_order >= units_in(datagram->end);
}

/* `owners` has the offset of the piece that each unit came from. */
static void lay_piece(struct datagram *datagram, const struct piece *piece, uint8_t *data,
                      uint16_t *owners)
{
    const uint8_t *from = piece->bytes + piece->data_at;
    uint32_t end = RTE_MIN(piece->offset + piece->length, datagram->end);

    datagram->is_ambiguous |= piece->offset + piece->length > datagram->end ||
                              (piece->offset == 0 && piece->protocol != datagram->start->protocol);
    datagram->is_uneven |= piece->length == 0;
    for (uint32_t at = piece->offset; at < end; at += FRAGMENT_UNIT, from += FRAGMENT_UNIT) {
        uint32_t size = RTE_MIN(end - at, (uint32_t)FRAGMENT_UNIT);
        uint16_t *owner = &owners[at / FRAGMENT_UNIT];

        datagram->is_uneven |= *owner != NO_OWNER;
        datagram->is_ambiguous |= *owner != NO_OWNER && memcmp(data + at, from, size) != 0;
        if (piece->offset < *owner) {
            memcpy(data + at, from, size);
            *owner = piece->offset;
        }
    }
}

static void make_ip4_whole(uint8_t *ip, uint32_t header_length, uint32_t total_length)
{
    wire_put_u16(ip + 2, total_length);
    wire_put_u16(ip + 6, wire_u16(ip + 6) & ~RTE_IPV4_HDR_MF_FLAG);
    wire_put_u16(ip + 10, 0);
    uint16_t checksum = ~rte_raw_cksum(ip, header_length);
    memcpy(ip + 10, &checksum, sizeof checksum);
}

uint8_t *datagram_write(struct datagram *datagram, uint8_t frame[LARGEST_OFFER])
{
    const struct piece *start = datagram->start;
    bool is_ip4 = start->bytes[start->ip_at] >> 4 == 4;
    uint32_t header_length = start->data_at - start->ip_at;
    uint32_t stated_length = header_length + datagram->end - (is_ip4 ? 0 : IP6_BYTES);
    uint16_t owners[DATAGRAM_UNITS];

    if (stated_length > LARGEST_IP_LENGTH)
        return NULL;
    memcpy(frame, start->bytes, start->data_at);
    if (is_ip4)
        make_ip4_whole(frame + start->ip_at, header_length, stated_length);
    else
        wire_put_u16(frame + start->ip_at + 4, stated_length);

    memset(owners, 0xff, units_in(datagram->end) * sizeof *owners);
    for (const struct piece *piece = datagram->first_piece; piece; piece = piece->next)
        lay_piece(datagram, piece, frame + start->data_at, owners);
    return frame + start->data_at + datagram->end;
}

void datagram_free(struct datagram *datagram)
{
    for (struct piece *piece = datagram->first_piece, *next; piece; piece = next) {
        next = piece->next;
        free(piece);
    }
}
