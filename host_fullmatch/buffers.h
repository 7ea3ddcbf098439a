/* Gives rules the buffers of a transaction or a packet, transformed as they ask. */
#ifndef WEIR_HOST_BUFFERS_H
#define WEIR_HOST_BUFFERS_H

#include "host_fullmatch/protocols/parser.h"
#include "host_fullmatch/regexes.h"
#include "host_fullmatch/suspect.h"

struct buffers;

struct buffers *buffers_open(const struct db_image *db, struct regexes *regexes,
                             struct counters *counters);
void buffers_close(struct buffers *buffers);

/* Forgets what was transformed. `parser` and `transaction` are NULL for a packet by itself. */
void buffers_select(struct buffers *buffers, struct suspect *suspect, const struct parser *parser,
                    struct transaction *transaction, unsigned direction);

/* A value of a `db_source`, or false if there are no more. `index` must count up from 0. */
bool buffers_get(struct buffers *buffers, uint32_t source, uint32_t index, struct bytes *value);

/* Whether one of a rule's tests reads a buffer that only a later announcement could bring. */
bool buffers_lack_any(struct buffers *buffers, struct weir_span tests);

static inline bool buffer_is_body(uint32_t buffer)
{
    return buffer == WEIR_BUFFER_HTTP_REQUEST_BODY || buffer == WEIR_BUFFER_HTTP_RESPONSE_BODY ||
           buffer == WEIR_BUFFER_FILE_DATA;
}

#endif
