/* Makes the frames of one connection, so that an input need only hold their payloads. */
#ifndef WEIR_FUZZ_CONNECTION_H
#define WEIR_FUZZ_CONNECTION_H

#include "tests/fuzz/rig.h"

/* Side 0 is the client. */
struct connection {
    uint16_t ports[2];
    uint32_t next[2]; /* Sequence numbers. */
    bool has_begun;
};

struct connection connection_to(uint16_t server_port, uint8_t number);

/* Sends one segment or datagram, after the handshake if that is due. */
void connection_send(struct connection *connection, unsigned side, uint8_t flags,
                     struct bytes payload);

/* Sends `data` in pieces of that size, or as usual for 0. */
void connection_say(struct connection *connection, unsigned side, struct bytes data, uint32_t size);

#endif
