/* Puts a suspect's window together: first what the history has, then a gap to fetch, then what
 * the frame brought. Any of the three may be empty. */
#ifndef WEIR_HOST_WINDOW_H
#define WEIR_HOST_WINDOW_H

#include "host_fullmatch/history.h"
#include "host_fullmatch/suspect.h"

/* The most that a window without a gap can hold. */
#define LARGEST_LOCAL_WINDOW (WEIR_WINDOW_BYTES + UINT16_MAX)

/* Ends where the header's window does, and is shorter only if bytes are missing. */
struct window {
    const uint8_t *bytes;
    uint32_t length;
};

/* Offsets count from the start of the window. */
struct window_plan {
    const uint8_t *history;
    uint32_t gap_from;
    uint32_t gap_to;
    uint32_t size;
};

/* Holds until the history next changes. */
struct window_plan window_plan(const struct history *history, const struct suspect *suspect);

/* The bytes that need no fetch: those after the gap, or all. They may be put in `room`. */
struct window window_at_hand(const struct window_plan *plan, const struct suspect *suspect,
                             uint8_t room[LARGEST_LOCAL_WINDOW]);

/* A window whose gap is being fetched. Released with free(). */
struct assembly;

/* Sends the fetches, and counts them in `sent`. NULL when memory is out. */
struct assembly *assembly_start(const struct window_plan *plan, const struct suspect *suspect,
                                const struct host_config *config, uint64_t *sent);

/* Sends the fetches that are still awaited, and returns how many. */
uint32_t assembly_ask(const struct assembly *assembly, const struct suspect *suspect,
                      const struct host_config *config);

/* Takes a filled fetch of the same flow. False if it is not one that is awaited. */
bool assembly_fill(struct assembly *assembly, const struct weir_host *reply, const uint8_t *body,
                   uint32_t length);

bool assembly_is_complete(const struct assembly *assembly);

/* All that follows the last byte which is missing or still awaited. */
struct window assembly_window(const struct assembly *assembly);

#endif
