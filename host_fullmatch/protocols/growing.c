#include "host_fullmatch/protocols/growing.h"

#include <string.h>

#define SMALLEST_CAPACITY 64

bool growing_reserve(struct session *session, struct growing *growing, uint32_t more)
{
    uint64_t needed = (uint64_t)growing->length + more;
    if (growing->data && needed <= growing->capacity)
        return true;

    uint64_t capacity = growing->capacity ? 2 * (uint64_t)growing->capacity : SMALLEST_CAPACITY;
    /* Most that grow so far are bodies, which stop there. */
    if (capacity > BODY_LIMIT && needed <= BODY_LIMIT)
        capacity = BODY_LIMIT;
    if (capacity < needed)
        capacity = needed;
    uint8_t *data =
        capacity <= UINT32_MAX ? session_resize(session, growing->data, capacity) : NULL;
    if (!data)
        return false;
    growing->data = data;
    growing->capacity = capacity;
    return true;
}

bool growing_append(struct session *session, struct growing *growing, struct bytes bytes)
{
    if (bytes.length == 0)
        return true;
    if (!growing_reserve(session, growing, bytes.length))
        return false;
    memcpy(growing->data + growing->length, bytes.data, bytes.length);
    growing->length += bytes.length;
    return true;
}

void growing_free(struct session *session, struct growing *growing)
{
    session_free(session, growing->data);
    *growing = (struct growing){0};
}
