/* Reads big-endian fields. Past the end it gives zeros and remembers, so one check follows many. */
#ifndef WEIR_HOST_READER_H
#define WEIR_HOST_READER_H

#include "host_fullmatch/protocols/growing.h"

struct reader {
    struct bytes rest;
    bool has_failed;
};

static inline struct bytes read_bytes(struct reader *reader, uint32_t count)
{
    struct bytes taken = {reader->rest.data, count};

    if (count > reader->rest.length) {
        reader->has_failed = true;
        reader->rest.length = taken.length = 0;
    } else if (count > 0) {
        reader->rest = bytes_after(reader->rest, count);
    }
    return taken;
}

static inline uint32_t read_number(struct reader *reader, unsigned size)
{
    struct bytes digits = read_bytes(reader, size);
    uint32_t number = 0;

    for (uint32_t i = 0; i < digits.length; i++)
        number = number << 8 | digits.data[i];
    return number;
}

/* Bytes that follow their own length, a number of `size` bytes. */
static inline struct bytes read_counted(struct reader *reader, unsigned size)
{
    return read_bytes(reader, read_number(reader, size));
}

/* As many as there are, up to `count`. */
static inline struct bytes take_up_to(struct bytes *input, uint32_t count)
{
    struct bytes taken = {input->data, count < input->length ? count : input->length};

    *input = bytes_after(*input, taken.length);
    return taken;
}

#endif
