/* What the handshake messages of a connection have shown: its one transaction. Begins zeroed. */
#ifndef WEIR_HOST_TLS_HANDSHAKE_H
#define WEIR_HOST_TLS_HANDSHAKE_H

#include "host_fullmatch/protocols/spelling.h"
#include "host_fullmatch/protocols/tls/certificates.h"
#include "host_fullmatch/protocols/tls/hello.h"

enum handshake_type {
    CLIENT_HELLO = 1,
    SERVER_HELLO = 2,
    CERTIFICATE = 11,
    SERVER_KEY_EXCHANGE = 12,
    SERVER_HELLO_DONE = 14,
    CLIENT_KEY_EXCHANGE = 16,
};

struct handshake_side {
    bool has_valid_hello; /* For a server, not just a request to try again. */
    bool has_random;
    uint8_t version[2];
    uint8_t state; /* WEIR_TLS_STATE_* of the present feed. */
    uint8_t random[TLS_RANDOM_SIZE];
    uint8_t ja3_hash[MD5_TEXT_LENGTH];
    struct growing ja3;
    struct certificates certificates;
};

struct handshake {
    struct transaction transaction;
    struct handshake_side sides[2];
    struct growing server_name;
    uint8_t session_id[32];
    bool may_be_resumed;
};

/* Whether `handshake_message` needs the body of such a message. */
bool handshake_reads(uint32_t type, unsigned direction);

void handshake_message(struct session *session, struct handshake *handshake, unsigned direction,
                       uint32_t type, struct bytes body);

/* The whole of an SSLv2 record. False if only encrypted ones can follow. */
bool handshake_ssl2_message(struct session *session, struct handshake *handshake,
                            unsigned direction, struct bytes record);

/* For a side that begins with something other than a hello. */
void handshake_show_version(struct session *session, struct handshake *handshake,
                            unsigned direction, uint16_t version);

/* Ends a feed. */
void handshake_show_state(struct session *session, struct handshake *handshake, unsigned direction);

static inline uint16_t handshake_version(const struct handshake *handshake, unsigned direction)
{
    return handshake->sides[direction].version[0] << 8 | handshake->sides[direction].version[1];
}

bool handshake_buffer(struct transaction *transaction, unsigned direction, uint32_t which,
                      uint32_t index, struct bytes *out);

void handshake_describe(struct handshake *handshake, json_t *event);

void handshake_free(struct session *session, struct handshake *handshake);

#endif
