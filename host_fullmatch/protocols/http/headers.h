/* The headers of one message: unfolded, trimmed, and with the values of a repeated name joined. */
#ifndef WEIR_HOST_HTTP_HEADERS_H
#define WEIR_HOST_HTTP_HEADERS_H

#include "host_fullmatch/protocols/http/start_line.h"

enum header_name {
    HEADER_OTHER,
    HEADER_HOST,
    HEADER_USER_AGENT,
    HEADER_ACCEPT,
    HEADER_ACCEPT_ENCODING,
    HEADER_ACCEPT_LANGUAGE,
    HEADER_CONNECTION,
    HEADER_CONTENT_DISPOSITION,
    HEADER_CONTENT_ENCODING,
    HEADER_CONTENT_LENGTH,
    HEADER_CONTENT_RANGE,
    HEADER_CONTENT_TYPE,
    HEADER_COOKIE,
    HEADER_EXPECT,
    HEADER_LOCATION,
    HEADER_REFERER,
    HEADER_SERVER,
    HEADER_SET_COOKIE,
    HEADER_TRANSFER_ENCODING,
    HEADER_UPGRADE,
    HEADER_X_FORWARDED_FOR,
    HEADER_NAME_COUNT,
};

struct header {
    struct bytes name, value;
    enum header_name known;
    /* Until they are joined, the lines of one name form a list. */
    uint32_t next_repeat, last_repeat;
    bool is_repeat;
    uint32_t built_at; /* Where it is among the buffers of single headers. */
};

/* Begins zeroed. */
struct headers {
    struct growing raw;
    struct header *list;
    uint32_t count, capacity;
    uint32_t places[HEADER_NAME_COUNT]; /* In `list`, counted from 1. */
    struct growing rewritten;           /* Text that `raw` does not hold in one piece. */
};

/* Reads `raw` anew. False when memory is out. */
bool headers_parse(struct session *session, struct headers *headers, unsigned direction,
                   struct bytes protocol);

/* NO_TEXT if there is none. */
struct bytes headers_value(const struct headers *headers, enum header_name name);

/* Takes the first word from a value of the form `a, b`. */
struct bytes header_take_word(struct bytes *list);

/* What follows `name`, such as "boundary=", in a value of the form `a; b=c; d="e"`. */
struct bytes header_parameter(struct bytes value, struct bytes name);

void headers_free(struct session *session, struct headers *headers);

#endif
