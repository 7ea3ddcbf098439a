/* The host matcher's hosts and databases, and the commands that change them. */
#ifndef WEIR_DPDK_MATCHER_H
#define WEIR_DPDK_MATCHER_H

#include "host_fullmatch/host.h"
#include "targets/dpdk/control/request.h"
#include "targets/dpdk/options.h"

struct matcher_bank {
    struct region database; /* Empty if the bank is. */
    uint8_t generation;
};

struct matcher {
    struct host_group_config config;
    struct host_group *group; /* NULL until a database is loaded. */
    struct matcher_bank banks[2];
};

/* Their subject is the matcher. */
extern const struct command MATCHER_COMMANDS[];

void matcher_prepare(struct matcher *matcher, const struct options *options, uint32_t workers);
bool matcher_free_database(void *subject, struct request *request);

/* False after saying why. */
bool matcher_close(struct matcher *matcher);

#endif
