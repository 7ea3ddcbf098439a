#ifndef WEIR_DPDK_EAL_H
#define WEIR_DPDK_EAL_H

#include "targets/dpdk/options.h"

/* Starts DPDK. Unless a port or an argument asks for more, that is without root, huge pages,
 * devices or shared files. False after saying why. */
bool eal_start(const struct options *options);

/* Makes the calling thread known to DPDK, and pins it if the arguments gave a list of cores. */
void eal_adopt_thread(uint32_t worker);

#endif
