/* Stands in for the P4 program and the host around one engine. */
#ifndef WEIR_TEST_RIG_H
#define WEIR_TEST_RIG_H

#include <stdbool.h>

#include "microc/dpi.h"
#include "tests/microc/check.h"

/* The first rule of engine.rules, which the rig's host also looks for. */
#define ATTACK "quartz-vixen"
#define ATTACK_SID 1

enum mode {
    TAP,
    INLINE
};

enum end {
    CLIENT,
    SERVER
};

/* The images of write_tables.py. */
enum image {
    ENGINE_RULES,
    OTHER_RULES,
    NO_CLASSIFIERS,
    CLASSIFIERS,
    OTHER_CLASSIFIERS,
    IMAGE_COUNT
};

/* What the P4 tables would put in each request. */
struct settings {
    uint8_t generation;
    uint8_t scope;
    uint8_t rule_set;
    uint8_t signatures;
    uint8_t fails_open;
    uint8_t host_state;
    uint32_t final_classes;
};

struct connection {
    uint16_t client_port;
    uint32_t start[2]; /* Of each end's stream. */
};

/* A frame's headers, as they came out of the extern. */
struct packet {
    struct weir_dpi_request request;
    struct weir_host message;
    struct weir_dpi_result result;
    bool bad_checksum;
};

extern struct weir_engine engine;
extern struct settings settings;
extern uint32_t clock_seconds;

#define COUNTED(name) engine.counters[WEIR_COUNT_##name]

void load_tables(const char *path);
void start_engine(enum mode mode, uint32_t buckets, uint32_t blocks);

/* Begins the next generation, and empties the bank of the last. */
void reload(enum image rules, enum image classifiers);

/* Checks that no lock is held and no block is lost, and frees the engine. */
void stop_engine(void);

/* `offset` counts in the sender's stream; a SYN's is -1. The packet acknowledges nothing new. */
struct packet segment(const struct connection *connection, enum end sender, uint32_t offset,
                      uint32_t tcp_flags);
struct packet run_packet(struct packet packet, const void *payload, uint32_t length);

struct connection connect_from(uint16_t client_port, uint32_t client_start);
struct packet send_bytes(const struct connection *connection, enum end sender, uint32_t offset,
                         const void *bytes, uint32_t length);
struct packet send_text(const struct connection *connection, enum end sender, uint32_t offset,
                        const char *text);
struct packet send_filler(const struct connection *connection, enum end sender, uint32_t offset,
                          uint32_t length);
struct packet acknowledge(const struct connection *connection, enum end sender, uint32_t offset,
                          uint32_t peer_offset, uint32_t tcp_flags);

/* Fetches a suspect's window into new memory. `missing` is how many of its first bytes are lost. */
uint8_t *fetch_window(const struct packet *suspect, uint32_t *missing);

/* Returns the verdict as it came out of the extern. */
struct packet give_verdict(struct packet suspect);

/* Takes a packet to the host and back for as long as it is a suspect. The host drops flows
 * whose window holds ATTACK. */
struct packet settle(struct packet packet);

bool is_suspect(struct packet packet);
bool is_forwarded(struct packet packet);

#endif
