/* What weir-dpdk can be. Each returns false after saying why. */
#ifndef WEIR_DPDK_ROLES_H
#define WEIR_DPDK_ROLES_H

#include "targets/dpdk/options.h"

/* Runs a capture through NIC and host, which take turns so that runs repeat exactly. Returns at its
 * end, or soon after SIGINT or SIGTERM. */
bool run_replay(const struct options *options);

/* Each serves its control socket until SIGINT or SIGTERM, and then finishes the frames it has. */
bool run_live_nic(const struct options *options);
bool run_live_host(const struct options *options);

#endif
