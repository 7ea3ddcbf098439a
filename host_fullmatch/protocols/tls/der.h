/* Just enough of DER to walk a certificate. */
#ifndef WEIR_HOST_TLS_DER_H
#define WEIR_HOST_TLS_DER_H

#include "host_fullmatch/protocols/reader.h"

enum der_tag {
    DER_INTEGER = 0x02,
    DER_OBJECT_ID = 0x06,
    DER_UTC_TIME = 0x17,
    DER_BMP_STRING = 0x1e,
    DER_SEQUENCE = 0x30,
    DER_SET = 0x31,
    DER_FIRST_OPTION = 0xa0,
};

struct der {
    uint8_t tag;
    struct bytes content;
};

static inline struct der der_read(struct reader *reader)
{
    uint8_t tag = read_number(reader, 1);
    uint32_t length = read_number(reader, 1);

    if (length >= 0x80)
        length = read_number(reader, length - 0x80);
    return (struct der){tag, read_bytes(reader, length)};
}

static inline struct bytes der_expect(struct reader *reader, enum der_tag tag)
{
    struct der value = der_read(reader);

    reader->has_failed |= value.tag != tag;
    return value.content;
}

/* A failure so far carries over to the reader of the content. */
static inline struct reader der_enter(struct reader *reader, enum der_tag tag)
{
    struct bytes content = der_expect(reader, tag);

    return (struct reader){content, reader->has_failed};
}

#endif
