/* The command line of weir-dpdk. Only control_plane/dpdk_target.py is meant to use it. */
#ifndef WEIR_DPDK_OPTIONS_H
#define WEIR_DPDK_OPTIONS_H

#include <stdbool.h>

struct options {
    const char *nic_tables;
    const char *host_database;
    const char *entries;
    const char *read;
    const char *write; /* May be NULL. */
    const char *eve;
    const char *fast_log;
    const char *stats;
    int progress_fd; /* -1 for none. */
    bool midstream;
    bool no_checksums;
    bool no_prefilter;
    bool log_payload;
    bool log_packet;
};

/* Returns false after saying why. */
bool options_parse(struct options *options, int count, char **arguments);

#endif
