/* The state of one connection, and which exchange each of its messages belongs to. */
#ifndef WEIR_HOST_HTTP_CONNECTION_H
#define WEIR_HOST_HTTP_CONNECTION_H

#include "host_fullmatch/protocols/http/exchange.h"

enum place {
    BETWEEN_MESSAGES,
    IN_STRAY_LINE, /* After a message, in a line that cannot begin the next. */
    ADRIFT,        /* After a loss, until a start line is found. */
    IN_HEADERS,
    IN_COUNTED_BODY,
    IN_ENDLESS_BODY,
    IN_CHUNK_SIZE,
    IN_CHUNK,
    AFTER_CHUNK,
    IN_TRAILERS,
    STOPPED,
};

/* What the headers so far say of the body's end. */
struct framing {
    bool is_chunked;
    bool has_length;
    bool awaits_permission;
    uint64_t remaining; /* Of a counted body or a chunk. */
};

/* One direction. */
struct reader {
    enum place place;
    struct exchange *exchange; /* That of the latest message, which may have ended. */
    struct framing framing;
    struct growing pending; /* An unfinished line, or the header lines so far. */
    uint32_t line_start;    /* In `pending`. */
    /* Decided at the line's first byte, so that an answer which overtakes it changes nothing. */
    bool takes_any_line;
};

/* Begins zeroed. */
struct connection {
    struct reader readers[2];
    struct exchange *first_unanswered, *last_unanswered;
    uint32_t unanswered;
    uint64_t forgotten; /* Unanswered requests, before those, that there was no room for. */
    uint64_t next_id;
};

/* These give a reader the exchange of its next message. They return false when memory is out. */
bool connection_begin_request(struct session *session, struct connection *connection);
bool connection_begin_response(struct session *session, struct connection *connection);

/* A 1xx response answers no request, so it has an exchange to itself. */
bool connection_begin_interim(struct session *session, struct connection *connection);

void connection_free(struct session *session, struct connection *connection);

#endif
