#include "host_fullmatch/protocols/tls/hello.h"

#include <string.h>

#include "host_fullmatch/protocols/reader.h"
#include "host_fullmatch/protocols/spelling.h"

#define HOST_NAME 0
#define LONGEST_SERVER_NAME 255

enum extension {
    SERVER_NAME = 0,
    SUPPORTED_GROUPS = 10,
    POINT_FORMATS = 11,
    SESSION_TICKET = 35,
    SUPPORTED_VERSIONS = 43,
};

static bool is_known_version(uint32_t version)
{
    return (version >= SSL_3 && version <= TLS_1_3) || (version >= 0x7f10 && version <= 0x7f1c) ||
           (version >= 0xfb14 && version <= 0xfb1a);
}

/* RFC 8701 reserves these values to be ignored. */
static bool is_grease(uint32_t value)
{
    return (value & 0x0f0f) == 0x0a0a && value >> 8 == (value & 0xff);
}

static void read_server_name(struct hello *hello, struct reader *body)
{
    read_bytes(body, 2);
    uint32_t type = read_number(body, 1);
    struct bytes name = read_counted(body, 2);

    if (type != HOST_NAME || name.length == 0 || name.length > LONGEST_SERVER_NAME)
        body->has_failed = true;
    else if (hello->server_name.length == 0)
        hello->server_name =
            (struct bytes){name.data, strnlen((const char *)name.data, name.length)};
}

static void read_versions(struct hello *hello, struct reader *body)
{
    struct reader versions = {.rest = hello->is_from_server ? read_bytes(body, 2)
                                                            : read_counted(body, 1)};

    while (versions.rest.length >= 2) {
        uint32_t version = read_number(&versions, 2);

        if (hello->is_from_server || is_known_version(version)) {
            hello->version = version;
            return;
        }
    }
}

static bool read_extension(struct hello *hello, uint32_t type, struct bytes bytes)
{
    struct reader body = {.rest = bytes};

    hello->offers_ticket |= type == SESSION_TICKET;
    if (bytes.length == 0)
        return true;
    if (type == SERVER_NAME)
        read_server_name(hello, &body);
    else if (type == SUPPORTED_GROUPS)
        hello->groups = read_counted(&body, 2);
    else if (type == POINT_FORMATS)
        hello->point_formats = read_counted(&body, 1);
    else if (type == SUPPORTED_VERSIONS)
        read_versions(hello, &body);
    return !body.has_failed;
}

/* A malformed body does not hide the extensions after it. False if their framing is broken. */
static bool read_extensions(struct hello *hello, struct bytes all)
{
    struct reader reader = {.rest = all};
    bool are_all_sound = true;

    hello->extensions.data = all.data;
    while (reader.rest.length > 0) {
        uint32_t type = read_number(&reader, 2);
        struct bytes body = read_counted(&reader, 2);

        if (reader.has_failed)
            return false;
        are_all_sound &= read_extension(hello, type, body);
        if (are_all_sound)
            hello->extensions.length = all.length - reader.rest.length;
    }
    return true;
}

struct hello hello_read(struct bytes message, bool is_from_server)
{
    struct reader reader = {.rest = message};
    struct hello hello = {.is_from_server = is_from_server};

    hello.version = hello.legacy_version = read_number(&reader, 2);
    hello.random = read_bytes(&reader, TLS_RANDOM_SIZE);

    /* The first drafts of TLS 1.3 put their version here, and a server left out two fields. */
    bool is_draft = hello.version == TLS_1_3 || hello.version >> 8 == 0x7f;
    if (is_draft && hello.version < 0x7f10)
        hello.version = TLS_1_3_EARLY_DRAFT;

    if (!is_from_server) {
        hello.session_id = read_counted(&reader, 1);
        hello.ciphers = read_counted(&reader, 2);
        read_counted(&reader, 1); /* Compression. */
    } else if (is_draft) {
        hello.ciphers = read_bytes(&reader, 2);
    } else {
        hello.session_id = read_counted(&reader, 1);
        hello.ciphers = read_bytes(&reader, 2);
        read_bytes(&reader, 1);
    }
    bool is_framed = reader.rest.length < 2 || read_extensions(&hello, read_counted(&reader, 2));
    hello.is_valid = is_framed && !reader.has_failed && hello.ciphers.length % 2 == 0;
    return hello;
}

bool hello_is_retry_request(const struct hello *hello)
{
    /* RFC 8446, section 4.1.3. */
    static const uint8_t mark[TLS_RANDOM_SIZE] = {
        0xcf, 0x21, 0xad, 0x74, 0xe5, 0x9a, 0x61, 0x11, 0xbe, 0x1d, 0x8c,
        0x02, 0x1e, 0x65, 0xb8, 0x91, 0xc2, 0xa2, 0x11, 0x16, 0x7a, 0xbb,
        0x8c, 0x5e, 0x07, 0x9e, 0x09, 0xe2, 0xc8, 0xa8, 0x33, 0x9c,
    };
    return hello->random.length > 0 && memcmp(hello->random.data, mark, sizeof mark) == 0;
}

static uint8_t *spell_list(uint8_t *out, struct bytes list, unsigned size, bool has_bodies)
{
    struct reader reader = {.rest = list};

    *out++ = ',';
    while (reader.rest.length >= size) {
        uint32_t value = read_number(&reader, size);

        if (has_bodies)
            read_counted(&reader, 2);
        if (is_grease(value))
            continue;
        if (out[-1] != ',')
            *out++ = '-';
        out = spell_decimal(out, value);
    }
    return out;
}

bool hello_spell_ja3(struct session *session, const struct hello *hello, struct growing *text)
{
    uint32_t longest = sizeof "65535,,,," + 3 * (hello->ciphers.length + hello->groups.length) +
                       3 * hello->extensions.length / 2 + 4 * hello->point_formats.length;
    if (!growing_reserve(session, text, longest))
        return false;

    uint8_t *out = spell_decimal(text->data + text->length, hello->legacy_version);
    out = spell_list(out, hello->ciphers, 2, false);
    out = spell_list(out, hello->extensions, 2, true);
    if (!hello->is_from_server) {
        out = spell_list(out, hello->groups, 2, false);
        out = spell_list(out, hello->point_formats, 1, false);
    }
    text->length = out - text->data;
    return true;
}
