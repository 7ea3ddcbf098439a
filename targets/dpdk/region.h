/* Large, zeroed regions that cost nothing until they are touched. */
#ifndef WEIR_DPDK_REGION_H
#define WEIR_DPDK_REGION_H

#include <stdbool.h>
#include <stddef.h>

struct region {
    void *start;
    size_t size;
    size_t used_before; /* At the last `region_anticipate`. */
};

/* Asks for transparent huge pages, which need no privilege. Both return false with errno set. */
bool region_reserve(struct region *region, size_t size);
bool region_load(struct region *region, const char *path);

/* For a region that fills from its start, at steady intervals. Has the kernel make the pages that
 * will soon be needed, so that the thread that fills it does not wait for them. */
void region_anticipate(struct region *region, size_t used);

void region_release(struct region *region);

#endif
