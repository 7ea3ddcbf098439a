/* Cuts one direction of a connection into messages. */
#ifndef WEIR_HOST_HTTP_READING_H
#define WEIR_HOST_HTTP_READING_H

#include "host_fullmatch/protocols/http/connection.h"

/* One call of the parser. */
struct reading {
    struct session *session;
    struct connection *connection;
    struct reader *reader;
    unsigned direction;
    struct bytes rest;
};

struct reading reading_of(struct session *session, struct connection *connection,
                          unsigned direction);

void reading_feed(struct reading *reading, struct bytes bytes);
void reading_lose(struct reading *reading, uint32_t length);
/* For the direction of responses: see `lull` and `pass_lull` in parser.h. */
bool reading_lull(const struct connection *connection, struct lull *lull);
void reading_pass_lull(struct reading *reading);

void reading_end(struct reading *reading);

#endif
