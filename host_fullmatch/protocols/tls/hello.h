/* ClientHello and ServerHello. */
#ifndef WEIR_HOST_TLS_HELLO_H
#define WEIR_HOST_TLS_HELLO_H

#include "host_fullmatch/protocols/growing.h"

#define TLS_RANDOM_SIZE 32u

#define SSL_2 0x0002u
#define SSL_3 0x0300u
#define TLS_1_2 0x0303u
#define TLS_1_3 0x0304u
#define TLS_1_3_EARLY_DRAFT 0x7f01u

/* The bytes point into the message, and are empty for what it lacks. */
struct hello {
    bool is_from_server;
    bool is_valid;
    uint16_t legacy_version;
    uint16_t version; /* The one chosen, or the client's favourite. */
    struct bytes random;
    struct bytes session_id;
    struct bytes ciphers;
    struct bytes extensions; /* Up to the first malformed one. */
    struct bytes server_name;
    struct bytes groups;
    struct bytes point_formats;
    bool offers_ticket;
};

/* Reads as far as the message makes sense. */
struct hello hello_read(struct bytes message, bool is_from_server);

bool hello_is_retry_request(const struct hello *hello);

/* Appends the JA3 or JA3S string. False when memory is out. */
bool hello_spell_ja3(struct session *session, const struct hello *hello, struct growing *text);

#endif
