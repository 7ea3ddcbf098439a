/* The host matcher. It knows the NIC only as a source and a sink of messages: frames that
 * begin with the host header of p4src/dpi_headers.p4.
 *
 * Each packet thread has a `host`, and all suspects of a flow must go to the same one. The hosts of
 * a `host_group` share the rules, the policy, the logs, thresholds and xbits. One thread at a time
 * may call the group's functions. With `is_live` it may do so while the hosts work. */
#ifndef WEIR_HOST_H
#define WEIR_HOST_H

#include <jansson.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define HOST_ERROR_SIZE 512

struct host;
struct host_group;

/* A generation's bank is its low bit. */
struct host_rules {
    uint8_t generation;
    const void
        *database; /* Aligned to 64 bytes; must last until it is freed or the group closes. */
    size_t size;
};

struct host_group_config {
    struct host_rules rules; /* The first ones. */
    uint32_t workers;
    uint32_t flow_handles; /* Every handle is below this. */

    /* Each worker's memory, or 0 for the default. */
    uint32_t parser_mib;
    uint32_t fragment_mib;
    uint32_t other_mib;

    const char *eve_path;
    const char *fast_log_path;
    bool logs_payload;
    bool logs_packet;
    bool batches_logs; /* The input never pauses, so no alert waits long for the next ones. */

    /* The logs are appended to, at once, by threads of their own that no verdict waits for. */
    bool is_live;
    const char *const *port_names; /* "in_iface", by wire port. They must outlive the group. */
    uint32_t port_count;
    void (*warn)(const char *line); /* Hears, on any thread, that a log has begun to lose lines. */
};

/* Needs a running EAL. Returns NULL with one line in `error`. */
struct host_group *host_group_open(const struct host_group_config *config,
                                   char error[HOST_ERROR_SIZE]);

/* Prepares the rules in their bank, which must be free. From then on they judge the suspects of
 * their generation. A suspect of a generation that is not loaded meets the newest rules. */
bool host_group_load(struct host_group *group, struct host_rules rules,
                     char error[HOST_ERROR_SIZE]);

/* Once this has succeeded, the generation's database is no longer read. It fails for the last one
 * that is loaded, and does nothing for one that is not. */
bool host_group_free(struct host_group *group, uint8_t generation, char error[HOST_ERROR_SIZE]);

/* Replaces the policy with a copy of what dfa_compiler/host/policy.py encoded. It holds for all
 * generations. */
bool host_group_set_policy(struct host_group *group, const void *policy, size_t size,
                           char error[HOST_ERROR_SIZE]);

/* Only with `is_live`. A log that cannot be opened again goes on in its old file. */
bool host_group_reopen_logs(struct host_group *group, char error[HOST_ERROR_SIZE]);

/* Adds the sums of the hosts' counters and pools, and the alerts of each rule, to `stats`. */
void host_group_report(struct host_group *group, json_t *stats);

/* Also closes the hosts, whose threads must have stopped, and which may still send messages.
 * Returns false, with one line in `error`, if some alerts could not be written. */
bool host_group_close(struct host_group *group, char error[HOST_ERROR_SIZE]);

/* When a suspect's frame was on the wire, and its number in the capture (0 on a live port). */
struct host_stamp {
    uint64_t nanoseconds; /* Since 1970. */
    uint64_t frame_number;
};

/* Queues a message for the NIC: the header's bytes, then `body`, or zeros where that is NULL.
 * It copies both, and must neither call back into the host nor wait without a bound. */
typedef void host_send_fn(void *link, const uint8_t *header, const uint8_t *body,
                          uint32_t body_length);

struct host_config {
    uint32_t worker;       /* Below the group's `workers`. */
    uint32_t largest_body; /* The most that the link carries behind a header. */
    host_send_fn *send;
    void *link;
    uint32_t longest_chain; /* Of IPv6 extension headers in the NIC's parser; 0 for the usual. */
    /* Returns when this host may use the thresholds and xbits that all share. May be NULL. */
    void (*await_turn)(void *link);
};

/* Counts as one of the group's functions. Returns NULL with one line in `error`. */
struct host *host_open(struct host_group *group, const struct host_config *config,
                       char error[HOST_ERROR_SIZE]);

/* Takes a suspect, a filled fetch or a judged frame; `message` need not outlive the call. Each
 * suspect gets one verdict, and those of one flow leave in the order in which their suspects came.
 */
void host_receive(struct host *host, const uint8_t *message, uint32_t length,
                  struct host_stamp stamp);

/* On live ports, call it about ten times a second, busy or not, with the stamps' clock. It times
 * out fetches, fragments and idle parsers, and may send messages. */
void host_tick(struct host *host, uint64_t nanoseconds);

/* The input has ended: inspects what there is of each unfinished message, and gives up the
 * fetches and fragments that still wait. It may send messages. */
void host_finish(struct host *host);

#endif
