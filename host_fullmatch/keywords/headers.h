/* ipv4.hdr, tcp.hdr and the other buffers that are a header of the packet. */
#ifndef WEIR_HOST_KEYWORDS_HEADERS_H
#define WEIR_HOST_KEYWORDS_HEADERS_H

#include "host_fullmatch/protocols/parser.h"
#include "host_fullmatch/suspect.h"

static inline bool buffer_is_header(uint32_t buffer)
{
    return buffer >= WEIR_BUFFER_IPV4_HEADER && buffer <= WEIR_BUFFER_ICMPV6_HEADER;
}

/* False if the packet has no such header, or only a part of one. */
bool header_bytes(const struct suspect *suspect, uint32_t buffer, struct bytes *header);

#endif
