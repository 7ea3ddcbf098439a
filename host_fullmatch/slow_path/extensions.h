/* What lies between an IP header and its transport header or fragment. */
#ifndef WEIR_SLOW_PATH_EXTENSIONS_H
#define WEIR_SLOW_PATH_EXTENSIONS_H

#include "host_fullmatch/slow_path/packet.h"

struct transport {
    const uint8_t *protocol; /* The byte that names it. IPPROTO_FRAGMENT in an IPv6 fragment. */
    struct rest rest;
    const uint8_t *routing; /* The IPv6 routing header that holds the final destination, or NULL. */
};

/* False if the IP header is not sound, or an extension header runs past the packet. */
bool transport_find(struct transport *transport, const struct packet *packet);

/* Whether the P4 parser can pass the extension headers, once it is told where they end.
 * `longest_chain` is as in `struct host_config`. */
bool extensions_fit_parser(const struct packet *packet, const struct transport *transport,
                           uint32_t longest_chain);

/* Writes an IPv6 packet's frame without its extension headers, and returns its end. Only the final
 * destination stays, in a routing header, because the transport's checksum covers it. */
uint8_t *extensions_strip(const struct packet *packet, const struct transport *transport,
                          uint8_t *frame);

#endif
