#include "host_fullmatch/protocols/gathering.h"

#include <string.h>

bool gather_short(struct short_field *field, struct bytes *input, uint32_t size,
                  struct reader *whole)
{
    struct bytes piece = take_up_to(input, size - field->length);

    memcpy(field->data + field->length, piece.data, piece.length);
    field->length += piece.length;
    if (field->length < size)
        return false;
    field->length = 0;
    *whole = (struct reader){.rest = {field->data, size}};
    return true;
}

bool gather(struct session *session, struct growing *held, struct bytes *input, uint32_t size,
            struct bytes *whole)
{
    *whole = take_up_to(input, size - held->length);
    if (whole->length == size)
        return true;
    if (!growing_append(session, held, *whole)) {
        take_up_to(input, input->length);
        return false;
    }
    if (held->length < size)
        return false;
    *whole = growing_bytes(held);
    held->length = 0;
    return true;
}

bool gather_line(struct session *session, struct growing *held, struct bytes *input, uint32_t limit,
                 struct bytes *line)
{
    uint32_t room = limit - held->length;
    const uint8_t *end = memchr(input->data, '\n', input->length < room ? input->length : room);

    return gather(session, held, input, end ? held->length + (end + 1 - input->data) : limit, line);
}
