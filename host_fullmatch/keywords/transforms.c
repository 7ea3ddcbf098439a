#include "host_fullmatch/keywords/transforms.h"

#include <md5.h>
#include <sha1.h>
#include <sha2.h>
#include <string.h>

static bool is_space(uint8_t byte)
{
    return byte == ' ' || (byte >= '\t' && byte <= '\r');
}

static uint8_t lower(uint8_t byte)
{
    return byte >= 'A' && byte <= 'Z' ? byte | 0x20 : byte;
}

static uint8_t upper(uint8_t byte)
{
    return byte >= 'a' && byte <= 'z' ? byte & ~0x20 : byte;
}

/* -1 for what is no digit. */
static int hex_value(uint8_t byte)
{
    if (byte >= '0' && byte <= '9')
        return byte - '0';
    return lower(byte) >= 'a' && lower(byte) <= 'f' ? lower(byte) - 'a' + 10 : -1;
}

static size_t prefix_dot(uint8_t *bytes, size_t length)
{
    if (length == 0)
        return 0;
    memmove(bytes + 1, bytes, length);
    bytes[0] = '.';
    return length + 1;
}

static size_t decode_url(uint8_t *bytes, size_t length)
{
    size_t kept = 0;
    for (size_t i = 0; i < length; i++) {
        if (bytes[i] == '%' && i + 2 < length && hex_value(bytes[i + 1]) >= 0 &&
            hex_value(bytes[i + 2]) >= 0) {
            bytes[kept++] = 16 * hex_value(bytes[i + 1]) + hex_value(bytes[i + 2]);
            i += 2;
        } else {
            bytes[kept++] = bytes[i] == '+' ? ' ' : bytes[i];
        }
    }
    return kept;
}

static size_t change_case(uint8_t *bytes, size_t length, bool to_upper)
{
    for (size_t i = 0; i < length; i++)
        bytes[i] = to_upper ? upper(bytes[i]) : lower(bytes[i]);
    return length;
}

static size_t drop_spaces(uint8_t *bytes, size_t length, bool keeps_first_of_run)
{
    size_t kept = 0;
    for (size_t i = 0; i < length; i++)
        if (!is_space(bytes[i]) ||
            (keeps_first_of_run && (kept == 0 || !is_space(bytes[kept - 1]))))
            bytes[kept++] = bytes[i];
    return kept;
}

static size_t to_md5(uint8_t *bytes, size_t length)
{
    MD5_CTX context;
    MD5Init(&context);
    MD5Update(&context, bytes, length);
    MD5Final(bytes, &context);
    return MD5_DIGEST_LENGTH;
}

static size_t to_sha1(uint8_t *bytes, size_t length)
{
    SHA1_CTX context;
    SHA1Init(&context);
    SHA1Update(&context, bytes, length);
    SHA1Final(bytes, &context);
    return SHA1_DIGEST_LENGTH;
}

static size_t to_sha256(uint8_t *bytes, size_t length)
{
    SHA2_CTX context;
    SHA256Init(&context);
    SHA256Update(&context, bytes, length);
    SHA256Final(bytes, &context);
    return SHA256_DIGEST_LENGTH;
}

static size_t apply_key(uint8_t *bytes, size_t length, const uint8_t *key, size_t key_length)
{
    for (size_t i = 0; i < length; i++)
        bytes[i] ^= key[i % key_length];
    return length;
}

/* Without a capture the buffer stays as it is. */
static size_t keep_capture(uint8_t *bytes, size_t length, struct regexes *regexes, uint32_t regex)
{
    struct regex_match capture;
    if (!regexes_capture(regexes, regex, bytes, length, &capture))
        return length;
    memmove(bytes, bytes + capture.start, capture.end - capture.start);
    return capture.end - capture.start;
}

static size_t lower_header_names(uint8_t *bytes, size_t length)
{
    bool in_name = true;
    for (size_t i = 0; i < length; i++) {
        if (in_name)
            bytes[i] = lower(bytes[i]);
        in_name = in_name ? bytes[i] != ':' : bytes[i] == '\n';
    }
    return length;
}

static size_t drop_pseudo_headers(uint8_t *bytes, size_t length)
{
    size_t kept = 0;
    for (size_t at = 0, size; at < length; at += size) {
        const uint8_t *line_end = memchr(bytes + at, '\n', length - at);
        size = line_end ? (size_t)(line_end - bytes) + 1 - at : length - at;
        if (bytes[at] != ':') {
            memmove(bytes + kept, bytes + at, size);
            kept += size;
        }
    }
    return kept;
}

static size_t apply(const struct db_image *db, struct regexes *regexes,
                    const struct db_transform *transform, uint8_t *bytes, size_t length)
{
    switch (transform->kind) {
    case DB_TRANSFORM_KIND_DOT_PREFIX:
        return prefix_dot(bytes, length);
    case DB_TRANSFORM_KIND_URL_DECODE:
        return decode_url(bytes, length);
    case DB_TRANSFORM_KIND_TO_LOWERCASE:
        return change_case(bytes, length, false);
    case DB_TRANSFORM_KIND_TO_UPPERCASE:
        return change_case(bytes, length, true);
    case DB_TRANSFORM_KIND_STRIP_WHITESPACE:
        return drop_spaces(bytes, length, false);
    case DB_TRANSFORM_KIND_COMPRESS_WHITESPACE:
        return drop_spaces(bytes, length, true);
    case DB_TRANSFORM_KIND_TO_MD5:
        return to_md5(bytes, length);
    case DB_TRANSFORM_KIND_TO_SHA1:
        return to_sha1(bytes, length);
    case DB_TRANSFORM_KIND_TO_SHA256:
        return to_sha256(bytes, length);
    case DB_TRANSFORM_KIND_XOR:
        return apply_key(bytes, length, db->byte + transform->key.first, transform->key.count);
    case DB_TRANSFORM_KIND_PCRE_CAPTURE:
        return keep_capture(bytes, length, regexes, transform->regex.first);
    case DB_TRANSFORM_KIND_HEADER_LOWERCASE:
        return lower_header_names(bytes, length);
    default:
        return drop_pseudo_headers(bytes, length);
    }
}

size_t transforms_room(struct weir_span transforms, size_t length)
{
    /* A digest may be longer than its input, and each other transform adds at most a byte. */
    return length + SHA256_DIGEST_LENGTH + transforms.count;
}

size_t transforms_apply(const struct db_image *db, struct regexes *regexes,
                        struct weir_span transforms, uint8_t *bytes, size_t length)
{
    DB_EACH (transform, db, transform, transforms)
        length = apply(db, regexes, transform, bytes, length);
    return length;
}
