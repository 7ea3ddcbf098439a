/* The host matcher. It knows the NIC only as a source and a sink of messages: frames that
 * begin with the host header of p4src/dpi_headers.p4. */
#ifndef WEIR_HOST_H
#define WEIR_HOST_H

#include <jansson.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct host;

/* When a suspect's frame was on the wire, and its number in the capture (0 on a live port). */
struct host_stamp {
    uint64_t nanoseconds;
    uint64_t frame_number;
};

/* Queues a message for the NIC: the header's bytes, then `body`, or zeros where that is NULL.
 * It copies both, and must not call back into the host. */
typedef void host_send_fn(void *link, const uint8_t *header, const uint8_t *body,
                          uint32_t body_length);

struct host_config {
    const void *database; /* Aligned to 64 bytes; must outlive the host. */
    size_t database_size;
    const char *eve_path;
    const char *fast_log_path;
    bool logs_payload;
    bool logs_packet;
    bool batches_logs;     /* The input never pauses, so no alert waits long for the next ones. */
    uint32_t flow_handles; /* Every handle is below this. */
    uint32_t largest_body; /* The most that the link carries behind a header. */
    host_send_fn *send;
    void *link;
};

#define HOST_ERROR_SIZE 512

/* Needs a running EAL. Returns NULL with one line in `error`. */
struct host *host_open(const struct host_config *config, char error[HOST_ERROR_SIZE]);

/* Takes a suspect, a filled fetch or a judged frame; `message` need not outlive the call. Each
 * suspect gets one verdict, and those of one flow leave in the order in which their suspects came.
 */
void host_receive(struct host *host, const uint8_t *message, uint32_t length,
                  struct host_stamp stamp);

/* The input has ended: inspects what there is of each unfinished message, and gives up the
 * fragments that still wait. It may send messages. */
void host_finish(struct host *host);

/* Adds the host's counters and the alerts of each rule to `stats`. */
void host_report(const struct host *host, json_t *stats);

/* Returns false, with one line in `error`, if some alerts could not be written. */
bool host_close(struct host *host, char error[HOST_ERROR_SIZE]);

#endif
