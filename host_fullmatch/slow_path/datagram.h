/* Rebuilds one IPv4 or IPv6 datagram. Each fragment's bytes are touched twice, in any order. */
#ifndef WEIR_SLOW_PATH_DATAGRAM_H
#define WEIR_SLOW_PATH_DATAGRAM_H

#include <sha1.h>

#include "host_fullmatch/slow_path/packet.h"

/* Offsets count in units of 8 bytes. */
#define FRAGMENT_UNIT 8
#define DATAGRAM_UNITS 8192

/* Has no padding, so it is compared as bytes. */
struct datagram_key {
    uint8_t addresses[32];
    uint32_t id;
    uint16_t ethertype;
    uint16_t tags[MOST_TAGS];
    uint8_t protocol; /* IPv4 only. */
    uint8_t tunnels;
};

/* What, besides its size, decides whether a fragment arrives. Compared as bytes. */
struct route {
    uint8_t next_hop[6];
    uint8_t fields[5];
    uint8_t options_digest[SHA1_DIGEST_LENGTH];
};

struct fragment {
    struct datagram_key key;
    const struct packet *packet;
    uint32_t header_length; /* Of what each fragment repeats. */
    uint32_t protocol_at;   /* The byte of that which is to name the datagram's protocol. */
    uint8_t protocol;
    bool is_last;
    struct route route;
    uint32_t offset;
    struct rest data;
};

struct piece;

/* Starts as zeros, up to `is_present`. */
struct datagram {
    struct piece *first_piece; /* In the order of their arrival. */
    struct piece *last_piece;
    size_t piece_bytes;

    const struct piece *start; /* The first to arrive with offset 0. */
    bool has_end;
    /* Receivers may differ on what it holds. Final once it is written. */
    bool is_ambiguous;
    /* A receiver may be left with a part of it: fragments overlap, or differ in their routes. Final
     * once it is written. */
    bool is_uneven;
    struct route route;

    uint32_t end;
    uint32_t units_in_order;
    uint32_t units_known; /* The bits beyond are cleared as fragments reach them. */
    uint8_t is_present[DATAGRAM_UNITS / 8];
};

/* False if the packet is cut short, or is no fragment that a datagram could have. */
bool fragment_read(struct fragment *fragment, const struct packet *packet, uint8_t tunnels);

/* False when out of memory. */
bool datagram_add(struct datagram *datagram, const struct fragment *fragment);

bool datagram_is_complete(const struct datagram *datagram);

/* Writes a complete datagram's frame and returns its end, or NULL if it is too long for IP. In an
 * overlap the fragment with the lower offset wins, and of equals the earlier. */
uint8_t *datagram_write(struct datagram *datagram, uint8_t frame[LARGEST_OFFER]);

void datagram_free(struct datagram *datagram);

#endif
