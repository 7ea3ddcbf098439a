/* Which worker owns a frame. Only its two addresses count, in either order, because fragments
 * show nothing else. */
#ifndef WEIR_DPDK_PORTS_SPREAD_H
#define WEIR_DPDK_PORTS_SPREAD_H

#include <linux/filter.h>
#include <stdint.h>

uint32_t spread_owner(const uint8_t *frame, uint32_t length, uint32_t workers);

/* The same choice for plain IP, made by the kernel, which saves handing the frame over. */
struct sock_fprog spread_program(void);

#endif
