/* Puts together fields and lines that may be cut anywhere. What arrives whole is not copied. */
#ifndef WEIR_HOST_GATHERING_H
#define WEIR_HOST_GATHERING_H

#include "host_fullmatch/protocols/reader.h"

/* All of these take what they use from `input`, and return true once the thing is whole. It is
 * valid until the next call. When memory is out they use up the input and return false. */

struct short_field {
    uint8_t data[7];
    uint8_t length;
};

bool gather_short(struct short_field *field, struct bytes *input, uint32_t size,
                  struct reader *whole);

bool gather(struct session *session, struct growing *held, struct bytes *input, uint32_t size,
            struct bytes *whole);

/* A line with its LF, or the next `limit` bytes of a longer one. */
bool gather_line(struct session *session, struct growing *held, struct bytes *input, uint32_t limit,
                 struct bytes *line);

#endif
