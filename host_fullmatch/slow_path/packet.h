/* Finds the IP packet behind link headers, and makes a frame of it that the P4 parser reads. */
#ifndef WEIR_SLOW_PATH_PACKET_H
#define WEIR_SLOW_PATH_PACKET_H

#include "host_fullmatch/slow_path/wire.h"

#define TAG_BYTES 4
#define MOST_TAGS 2
#define IP4_BYTES 20
#define IP6_BYTES 40
#define IP6_NEXT_HEADER_AT 6
#define LARGEST_IP_LENGTH 0xffff

#define LARGEST_LINK_HEADER (ETHERNET_BYTES + MOST_TAGS * TAG_BYTES)
#define LARGEST_OFFER (LARGEST_LINK_HEADER + IP6_BYTES + LARGEST_IP_LENGTH)

struct packet {
    const uint8_t *mac_addresses; /* Of the innermost Ethernet header. */
    uint16_t tags[MOST_TAGS];     /* The first VLAN ids on the way to it. */
    uint32_t tag_count;
    uint16_t ethertype; /* ETHERTYPE_IP4 or ETHERTYPE_IP6. */
    struct rest ip;
};

/* Passes link headers, of which the first has the given type. False if they lead to no IP. */
bool packet_find(struct packet *packet, uint16_t ethertype, struct rest rest);

/* Whether the IP header has the right version, and lengths that fit. */
bool packet_is_sound(const struct packet *packet);

/* What follows the IPv4 header or the fixed IPv6 header of a sound packet, without any padding. */
struct rest packet_payload(const struct packet *packet);

/* Each returns the end of what it wrote, which is at most LARGEST_OFFER bytes. */
uint8_t *packet_write_link_header(const struct packet *packet, uint8_t *frame);
uint8_t *packet_write(const struct packet *packet, uint8_t *frame);

#endif
