/* Large, zeroed regions that cost nothing until they are touched. */
#ifndef WEIR_DPDK_REGION_H
#define WEIR_DPDK_REGION_H

#include <stdbool.h>
#include <stddef.h>

struct region {
    void *start;
    size_t size;
};

/* Asks for transparent huge pages, which need no privilege. Both return false with errno set. */
bool region_reserve(struct region *region, size_t size);
bool region_load(struct region *region, const char *path);

void region_release(struct region *region);

#endif
