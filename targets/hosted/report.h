/* What an engine holds, for `weir flows` and the metrics. These take no lock and follow no link, so
 * another thread may call them while packets flow; a summary may then mix two moments. */
#ifndef WEIR_HOSTED_REPORT_H
#define WEIR_HOSTED_REPORT_H

#include <stdbool.h>

#include "microc/state.h"

struct weir_end_summary {
    uint8_t address[16]; /* In network order. IPv4 is mapped into IPv6. */
    uint16_t port;
    uint32_t stream_bytes; /* Sent and put in order, modulo 2^32. */
    uint32_t stored_bytes;
    uint32_t suspects_at_host;
    uint32_t classifier_id;
    bool is_followed;
};

struct weir_flow_summary {
    struct weir_end_summary client;
    struct weir_end_summary server;
    uint8_t protocol;
    uint16_t outer_vlan;
    uint16_t inner_vlan;
    const char *state;      /* new, established, reset or closed */
    const char *inspection; /* scanned, followed, encrypted, bypassed or faulty */
    uint32_t service;
    uint32_t last_seen; /* In the seconds of weir_frame_seconds. */
    uint32_t match_id;
    uint32_t classes;
};

struct weir_pool_levels {
    uint32_t flows; /* Slots in use. An ended flow keeps its slot until another needs it. */
    uint32_t flow_capacity;
    uint32_t blocks;
    uint32_t block_capacity;
};

/* Handles count from 1. False past the last. */
bool weir_describe_flow(const struct weir_engine *engine, uint32_t handle,
                        struct weir_flow_summary *summary);

struct weir_pool_levels weir_pool_levels(const struct weir_engine *engine);

#endif
