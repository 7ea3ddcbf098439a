/* Opens what the P4 parser cannot, one layer at a time, and offers the packet inside to the
 * pipeline. docs/slow-path.md describes the messages. */
#ifndef WEIR_SLOW_PATH_H
#define WEIR_SLOW_PATH_H

#include "host_fullmatch/counters.h"
#include "host_fullmatch/host.h"
#include "p4src/dpi_headers.h"

struct slow_path;

/* Both arguments must outlive it. Returns NULL when out of memory. */
struct slow_path *slow_path_open(const struct host_config *config, struct counters *counters);

void slow_path_take_judged(struct slow_path *path, const struct weir_host *judged,
                           const uint8_t *frame, uint32_t length, uint64_t nanoseconds);

/* Where an offered packet came from, as an alert's "pkt_src". NULL for the wire. */
const char *slow_path_origin(struct slow_path *path, uint32_t parcel);

/* Gives up what has waited too long. */
void slow_path_tick(struct slow_path *path, uint64_t nanoseconds);

/* Gives up all that still waits, so that each frame has an outcome. */
void slow_path_flush(struct slow_path *path);

/* Flushes first. `path` may be NULL. */
void slow_path_close(struct slow_path *path);

#endif
