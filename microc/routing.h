/* For a target's checksums: the address that an IPv6 pseudo header takes. */
#ifndef WEIR_MICROC_ROUTING_H
#define WEIR_MICROC_ROUTING_H

#include "microc/platform.h"

#define WEIR_IPV6_HEADER_BYTES 40u
#define WEIR_IPV6_ROUTING 43u
#define WEIR_IPV6_FRAGMENT 44u
#define WEIR_IPV6_AUTHENTICATION 51u
#define WEIR_SEGMENT_ROUTING 4u

/* While a routing header has segments left, that is the last of them. All are frame offsets. */
static uint32_t weir_final_destination(const WEIR_LOCAL struct weir_frame *frame, uint32_t ipv6,
                                       uint32_t transport)
{
    uint32_t destination = ipv6 + 24;
    uint32_t header = ipv6 + WEIR_IPV6_HEADER_BYTES;
    uint32_t kind = *weir_frame_bytes(frame, ipv6 + 6);

    while (header < transport) {
        uint32_t units = kind == WEIR_IPV6_FRAGMENT ? 0 : *weir_frame_bytes(frame, header + 1);
        uint32_t next = header + 8 + (kind == WEIR_IPV6_AUTHENTICATION ? 4 : 8) * units;

        /* A segment routing header lists them backwards. */
        if (kind == WEIR_IPV6_ROUTING && units >= 2 && next <= transport &&
            *weir_frame_bytes(frame, header + 3))
            destination = *weir_frame_bytes(frame, header + 2) == WEIR_SEGMENT_ROUTING ? header + 8
                                                                                       : next - 16;
        kind = *weir_frame_bytes(frame, header);
        header = next;
    }
    return destination;
}

#endif
