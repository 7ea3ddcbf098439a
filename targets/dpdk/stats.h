#ifndef WEIR_DPDK_STATS_H
#define WEIR_DPDK_STATS_H

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>

/* Each finds the member, or makes it. */
json_t *stats_section(json_t *stats, const char *name);
void stats_add(json_t *section, const char *name, uint64_t count);

void stats_set_cpu_seconds(json_t *stats, const char *part, double seconds);

/* Also frees the stats. False after saying why. */
bool stats_write(json_t *stats, const char *path);

#endif
