/* The command line of weir-dpdk. Only control_plane/dpdk_target.py is meant to use it. */
#ifndef WEIR_DPDK_OPTIONS_H
#define WEIR_DPDK_OPTIONS_H

#include <stdbool.h>
#include <stdint.h>

#define MOST_PORTS 32
#define MOST_WORKERS 64
#define MOST_EAL_ARGUMENTS 64

enum role {
    ROLE_REPLAY,
    ROLE_NIC,
    ROLE_HOST
};

struct options {
    enum role role;
    uint32_t workers;
    const char *stats;
    const char *eal[MOST_EAL_ARGUMENTS];
    uint32_t eal_count;

    /* For a capture. */
    const char *requests;
    const char *read;
    const char *write;  /* May be NULL. */
    const char *survey; /* Where its sample goes; NULL for no survey. */
    int progress_fd;    /* -1 for none. */
    int digest_fd;      /* -1 for none. */

    /* For live ports. */
    const char *folder;
    const char *ports[MOST_PORTS];
    uint32_t port_count;
    bool transmit;

    /* For the NIC. */
    bool midstream;
    bool no_checksums;
    bool no_prefilter;
    uint32_t max_flows; /* 0 for the default, as with each bound. */
    uint32_t store_mib;

    /* For the host matcher. */
    const char *eve;
    const char *fast_log;
    const char *wire_names[MOST_PORTS];
    uint32_t wire_name_count;
    bool log_payload;
    bool log_packet;
    uint32_t parser_mib;
    uint32_t fragment_mib;
    uint32_t host_mib;
};

/* Returns false after saying why. */
bool options_parse(struct options *options, int count, char **arguments);

#endif
