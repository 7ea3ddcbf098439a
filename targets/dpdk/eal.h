#ifndef WEIR_DPDK_EAL_H
#define WEIR_DPDK_EAL_H

#include <stdbool.h>

/* Starts DPDK without root, huge pages, devices or shared files. False after saying why. */
bool eal_start(void);

#endif
