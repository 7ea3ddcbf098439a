/* A frame that the NIC could not settle, with what the rules ask of its headers. */
#ifndef WEIR_HOST_SUSPECT_H
#define WEIR_HOST_SUSPECT_H

#include "dfa_compiler/inspection.h"
#include "host_fullmatch/host.h"
#include "p4src/dpi_headers.h"

/* Well above what the NIC's stream store releases at once. */
#define LARGEST_WINDOW (16u << 20)

/* An IPv4 address is mapped into IPv6, so it is the low half of `lower`. */
struct endpoint {
    uint64_t upper;
    uint64_t lower;
    uint16_t port;
};

struct session;

struct suspect {
    struct weir_host header; /* Becomes the verdict's. */
    struct host_stamp stamp;
    const char *origin; /* As `slow_path_origin` gives it. */
    const uint8_t *frame;
    uint32_t frame_length;

    uint32_t views;         /* Those of the header that its facts allow; 0 when it is malformed. */
    struct endpoint source; /* Of the bytes to inspect, which may not be the frame's. */
    struct endpoint destination;
    struct endpoint frame_destination;

    /* The flow's parser and its state, or NULL. `header.service` is up to date too. */
    struct session *session;
};

/* Fills in all after `frame_length`. False if the header does not fit the frame, or itself. */
bool suspect_parse(struct suspect *suspect);

static inline bool suspect_is(const struct suspect *suspect, uint32_t fact)
{
    return suspect->header.facts & fact;
}

/* 0 towards the server, 1 towards the client. */
static inline unsigned direction_of(const struct weir_host *header)
{
    return (header->facts & WEIR_FACT_TO_CLIENT) != 0;
}

static inline uint32_t direction_number(const struct weir_host *header)
{
    return 2 * header->flow + direction_of(header);
}

/* Which of 2^bits places a cache has for the header's flow and direction. */
static inline uint32_t direction_hash(const struct weir_host *header, uint32_t bits)
{
    const uint32_t golden_ratio = 0x9e3779b9u;
    return direction_number(header) * golden_ratio >> (32 - bits);
}

/* A DB_PROTOCOL_*; IP for all that no rule can name. */
uint32_t suspect_protocol(const struct suspect *suspect);

/* The transport header, or NULL if the frame holds fewer than `size` bytes of one. */
const uint8_t *suspect_transport(const struct suspect *suspect, uint32_t size);

/* The views in which raw tests can see the bytes that it brings a parser. */
uint32_t suspect_raw_views(const struct suspect *suspect);

static inline uint64_t read_big_endian(const uint8_t *bytes, uint32_t size)
{
    uint64_t value = 0;
    for (uint32_t i = 0; i < size; i++)
        value = value << 8 | bytes[i];
    return value;
}

#endif
