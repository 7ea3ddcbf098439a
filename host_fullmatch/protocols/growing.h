/* Bytes that a parser collects. Begins zeroed. */
#ifndef WEIR_HOST_GROWING_H
#define WEIR_HOST_GROWING_H

#include "host_fullmatch/protocols/parser.h"

struct growing {
    uint8_t *data;
    uint32_t length;
    uint32_t capacity;
};

/* Makes room for `more` bytes after `length`. Both return false when memory is out. */
bool growing_reserve(struct session *session, struct growing *growing, uint32_t more);
bool growing_append(struct session *session, struct growing *growing, struct bytes bytes);

void growing_free(struct session *session, struct growing *growing);

static inline struct bytes growing_bytes(const struct growing *growing)
{
    return (struct bytes){growing->data, growing->length};
}

static inline struct bytes bytes_after(struct bytes bytes, uint32_t count)
{
    return (struct bytes){bytes.data + count, bytes.length - count};
}

#endif
