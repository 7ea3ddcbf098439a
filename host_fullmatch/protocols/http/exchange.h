/* A request and its response. */
#ifndef WEIR_HOST_HTTP_EXCHANGE_H
#define WEIR_HOST_HTTP_EXCHANGE_H

#include "host_fullmatch/protocols/http/body.h"
#include "host_fullmatch/protocols/http/headers.h"
#include "host_fullmatch/protocols/http/uri.h"

/* The buffers that are built when a rule first asks for them. */
enum built {
    BUILT_URI,
    BUILT_PATH,
    BUILT_HOST,
    BUILT_START,
    BUILT_HEADER,
    BUILT_HEADER_NAMES,
    BUILT_SINGLE_HEADERS,
    BUILT_COUNT,
};

struct message {
    struct growing line;
    struct start_line parts;
    struct headers headers;
    struct body body;
    uint64_t body_length; /* As sent, with the chunks' framing. */
    struct growing built[BUILT_COUNT];
};

struct exchange {
    struct transaction transaction;
    struct session *session;
    struct message messages[2];
    struct exchange *next_unanswered;
    unsigned holders;
};

static inline bool exchange_method_is(const struct exchange *exchange, struct bytes method)
{
    struct bytes own = exchange->messages[HTTP_REQUEST].parts.method;

    return own.length == method.length && memcmp(own.data, method.data, method.length) == 0;
}

/* 0 unless there is one. */
uint64_t message_status(const struct message *response);

/* The target's parts. */
struct uri exchange_uri(const struct exchange *exchange);

/* From the target if it names a host, or else from the Host header. */
struct authority exchange_authority(const struct exchange *exchange);

/* Must follow any change to the message's headers. */
void message_forget_built(struct session *session, struct message *message);

/* The last to let go closes the transaction. Takes NULL. */
void exchange_let_go(struct exchange *exchange);

#endif
