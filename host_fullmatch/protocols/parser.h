/* What a protocol parser is, and what it may ask of its session. Direction 0 is towards the server.
 *
 * A parser's findings must not depend on how the bytes were cut. It never rejects a flow outright:
 * after bytes that make no sense it looks for the next message, or asks to skip the rest. */
#ifndef WEIR_HOST_PARSER_H
#define WEIR_HOST_PARSER_H

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>

#include "dfa_compiler/inspection.h"

#define BODY_LIMIT ((uint32_t)WEIR_BODY_LIMIT)

/* Detection decides on no more than this. */
#define OPENING_LIMIT 512u

#define SKIP_THE_REST UINT64_MAX

struct session;
struct pursuit;

struct bytes {
    const uint8_t *data;
    uint32_t length;
};

/* The first bytes of one direction, or a datagram. */
struct opening {
    struct bytes bytes;
    unsigned direction;
    bool is_datagram;
    uint16_t client_port;
    uint16_t server_port;
};

enum detection {
    DETECTED_NOT,
    DETECTED_MAYBE, /* More bytes could tell, or a later datagram. */
    DETECTED,
    DETECTED_REVERSED, /* The sender has the other role: a flow picked up midstream. */
};

/* A request and its response, or a handshake. The first member of the parser's own struct, zeroed
 * but for `id`. A rule alerts at most once for each direction of one. */
struct transaction {
    uint64_t id;
    uint32_t files_begun[2];    /* The parser counts up when FILE_DATA starts over. */
    bool body_goes_on[2];       /* Set while WHOLE is announced for a file inside a body. */
    bool body_is_new[2];        /* Set when a body starts over. The inspector clears it. */
    struct pursuit *pursuit[2]; /* The inspector's. */
};

/* Bytes of one direction that matter only if the NIC's scan for the protocol finds something. */
struct lull {
    unsigned direction;
    uint32_t behind; /* So many of them were fed. */
    uint64_t ahead;
    /* Whose response body they are. After a hit the parser is then fed all of them, and otherwise
     * only those of the hit's window. */
    struct transaction *transaction;
};

struct parser {
    uint32_t service;  /* WEIR_SERVICE_* */
    size_t state_size; /* It begins zeroed. */

    enum detection (*detect)(const struct opening *opening);

    /* The rest are NULL for a protocol that is only recognised. */

    /* The next bytes of a stream, or a whole datagram. They last only for the call. */
    void (*feed)(struct session *session, void *state, unsigned direction, struct bytes bytes);

    /* So many bytes were lost. May be NULL, and the direction is then parsed no further. */
    void (*gap)(struct session *session, void *state, unsigned direction, uint32_t length);

    /* No more bytes will come, so what there is of a message is inspected. May be NULL. */
    void (*end)(struct session *session, void *state, unsigned direction);

    /* As `end`, after a RST. That may be forged, so the parser must keep its place. May be NULL. */
    void (*reset)(struct session *session, void *state, unsigned direction);

    /* Whether the next bytes of a direction are a lull. May be NULL. */
    bool (*lull)(void *state, struct lull *lull);

    /* The body of that lull can match no rule, and its other bytes will not be fed. */
    void (*pass_lull)(struct session *session, void *state);

    /* Closes every open transaction, and frees all that the state points to. */
    void (*release)(struct session *session, void *state);

    /* A WEIR_BUFFER_* of a stage that was announced, valid until the parser next runs. False if it
     * is absent. `index` counts through one that repeats, and is 0 otherwise. */
    bool (*buffer)(struct transaction *transaction, unsigned direction, uint32_t buffer,
                   uint32_t index, struct bytes *out);

    /* Adds the protocol's members, such as "http", to an EVE alert. `transaction` is NULL for a raw
     * rule's alert, which gets what is known of the latest one. May be NULL. */
    void (*describe)(void *state, struct transaction *transaction, json_t *event);
};

/* Has the rules look at a direction of a transaction that has reached a WEIR_STAGE_*, and so all
 * those before it. Call it as soon as a stage is complete. GROWING is announced at most once for
 * each feed and file, and WHOLE once for each body or file: also for an empty one, and after a
 * loss. The buffer of a body or file holds all of it so far, up to BODY_LIMIT. NOTHING shows the
 * window to the rules that still wait for their raw tests. */
void session_inspect(struct session *session, struct transaction *transaction, unsigned direction,
                     uint32_t stage);

/* Must be called before a transaction's memory is freed or used again. */
void session_close_transaction(struct session *session, struct transaction *transaction);

/* No buffer lies in the `count` bytes after those of this feed. They will never be fed, and a loss
 * among them is no gap. SKIP_THE_REST may be asked for either direction, at any time. */
void session_skip(struct session *session, unsigned direction, uint64_t count);

/* Ends a skip of the rest. The direction is fed from the first byte that it has yet to send. */
void session_resume(struct session *session, unsigned direction);

/* Both sides have shown a valid handshake, and all that follows is encrypted. */
void session_encrypted(struct session *session);

/* The flow goes on in another protocol, as after CONNECT or STARTTLS. `unread` is the end of this
 * feed, which belongs to that one. The parser is released once it returns. */
void session_upgrade(struct session *session, struct bytes unread);

/* Memory that counts against the parsers' common limit. NULL when that is reached: the parser
 * should then skip the rest, and inline the flow is blocked. `session_resize` leaves old memory
 * valid on failure. */
void *session_allocate(struct session *session, size_t size); /* Zeroed. */
void *session_resize(struct session *session, void *memory, size_t size);
void session_free(struct session *session, void *memory);

/* Counts a message that passed one of the parser's stated limits. */
void session_note_limit(struct session *session);

/* Whether any loaded rule reads a buffer in that direction, so that it is worth keeping. */
bool session_wants(const struct session *session, uint32_t buffer, unsigned direction);

bool session_is_datagram(const struct session *session);

/* The client's IPv4 address, or 0. */
uint32_t session_client_v4(const struct session *session);

#endif
