#include "host_fullmatch/protocols/http/uri.h"

#include "host_fullmatch/protocols/http/best_fit.h"

static bool ends_authority(uint8_t byte)
{
    return byte == '/' || byte == '?' || byte == '#';
}

/* Cuts the text at the first `mark`, and returns what followed it. */
static struct bytes cut_at(struct bytes *text, uint8_t mark)
{
    uint32_t at = find_byte(*text, mark);
    struct bytes after = at < text->length ? bytes_after(*text, at + 1) : NO_TEXT;

    text->length = at;
    return after;
}

static bool is_bracketed(struct bytes host)
{
    return host.length > 0 && host.data[0] == '[';
}

static struct authority split_port(struct bytes text)
{
    if (!is_bracketed(text)) {
        struct bytes port = cut_at(&text, ':');
        return (struct authority){text, port};
    }
    struct bytes host = text_first(text, find_byte(text, ']') + 1);
    struct bytes rest = bytes_after(text, host.length);
    return (struct authority){host, cut_at(&rest, ':')};
}

struct authority authority_split(struct bytes text)
{
    text = trim(text, is_space);
    if (text.length == 0 || (is_bracketed(text) && find_byte(text, ']') == text.length))
        return (struct authority){0};

    struct authority authority = split_port(text);
    authority.host = trim_end(authority.host, is_space);
    return authority;
}

uint16_t authority_port(struct authority authority)
{
    struct bytes digits = trim(authority.port, is_blank);
    uint64_t port;

    if (trim_start(digits, is_digit).length > 0 || !read_number(digits, 10, &port))
        return 0;
    return port <= UINT16_MAX ? port : 0;
}

struct uri uri_split(struct bytes target)
{
    struct uri uri = {0};
    struct bytes rest = target;

    if (target.length == 0)
        return uri;
    if (target.data[0] != '/' && find_byte(target, ':') < target.length) {
        rest = bytes_after(target, find_byte(target, ':') + 1);
        if (rest.length > 2 && starts_caseless(rest, TEXT("//")) && rest.data[2] != '/') {
            rest = bytes_after(rest, 2);
            struct bytes whole = text_first(rest, find_kind(rest, ends_authority));
            rest = bytes_after(rest, whole.length);
            struct bytes after_user = cut_at(&whole, '@');
            uri.authority = split_port(after_user.data ? after_user : whole);
        }
    }
    uri.fragment = cut_at(&rest, '#');
    uri.query = cut_at(&rest, '?');
    uri.path = rest;
    return uri;
}

static bool read_hex(struct bytes text, uint32_t at, uint32_t digits, uint32_t *value)
{
    if (at + digits > text.length)
        return false;
    *value = 0;
    for (uint32_t i = at; i < at + digits; i++) {
        if (digit_value(text.data[i]) > 15)
            return false;
        *value = *value << 4 | digit_value(text.data[i]);
    }
    return true;
}

enum escapes {
    BYTE_ESCAPES,
    UNICODE_ESCAPES_TOO
};

/* Decodes once, and leaves an invalid escape as it is. Returns what was appended. */
static struct growing put_decoded(struct growing *out, struct bytes text, enum escapes escapes)
{
    struct growing decoded = {.data = out->data + out->length};

    for (;;) {
        uint32_t plain = find_byte(text, '%');
        uint32_t value = '%';
        uint32_t used = 1;

        put_text(&decoded, text_first(text, plain));
        if (plain == text.length)
            break;
        text = bytes_after(text, plain);
        if (read_hex(text, 1, 2, &value))
            used = 3;
        else if (escapes == UNICODE_ESCAPES_TOO && starts_caseless(text, TEXT("%u")) &&
                 read_hex(text, 2, 4, &value))
            used = 6;
        decoded.data[decoded.length++] = used == 1 ? '%' : best_fit(value);
        text = bytes_after(text, used);
    }
    out->length += decoded.length;
    return decoded;
}

static void merge_separators(struct growing *path)
{
    uint32_t length = 0;
    uint8_t previous = 0;

    for (uint32_t i = 0; i < path->length; i++) {
        uint8_t byte = path->data[i] == '\\' ? '/' : path->data[i];
        if (byte != '/' || previous != '/')
            path->data[length++] = byte;
        previous = byte;
    }
    path->length = length;
}

static bool continues_character(uint8_t lead, bool is_second, uint8_t byte)
{
    uint8_t highest = 0xbf;

    if (is_second && lead == 0xed)
        highest = 0x9f;
    else if (is_second && lead == 0xf4)
        highest = 0x8f;
    return byte >= 0x80 && byte <= highest;
}

/* Overlong forms count as valid, since they are an old way to hide a dot or a slash. */
static void fit_utf8(struct growing *path)
{
    uint32_t length = 0;

    for (uint32_t at = 0; at < path->length;) {
        uint8_t lead = path->data[at++];

        if (lead < 0xc0 || lead > 0xf4) {
            path->data[length++] = lead < 0x80 ? lead : NO_FIT;
            continue;
        }
        unsigned needed = 1 + (lead >= 0xe0) + (lead >= 0xf0);
        unsigned seen = 0;
        uint32_t code_point = lead & (0x3fu >> needed);
        for (; seen < needed && at < path->length &&
               continues_character(lead, seen == 0, path->data[at]);
             seen++)
            code_point = code_point << 6 | (path->data[at++] & 0x3f);
        if (seen == needed)
            path->data[length++] = best_fit(code_point);
        else if (at < path->length)
            path->data[length++] = NO_FIT;
    }
    path->length = length;
}

/* 1 for ".", 2 for "..", and 0 for any other segment. */
static uint32_t count_dots(struct bytes segment)
{
    return segment.length <= 2 && starts_caseless(TEXT(".."), segment) ? segment.length : 0;
}

/* Unlike RFC 3986, Suricata leaves no slash after a final dot segment. */
static void remove_dot_segments(struct growing *path)
{
    struct bytes rest = growing_bytes(path);
    uint32_t length = 0;

    while (rest.length > 0) {
        uint32_t slash = rest.data[0] == '/';
        struct bytes segment = bytes_after(rest, slash);
        segment.length = find_byte(segment, '/');
        uint32_t dots = count_dots(segment);
        uint32_t used = slash + segment.length;

        if (dots == 0) {
            memmove(path->data + length, rest.data, used);
            length += used;
        } else if (used < rest.length && (!slash || used + 1 == rest.length)) {
            used++;
        }
        if (dots == 2)
            while (length > 0 && path->data[--length] != '/')
                continue;
        rest = bytes_after(rest, used);
    }
    path->length = length;
}

void uri_put_path(struct growing *out, struct bytes path)
{
    uint32_t start = out->length;
    struct growing decoded = put_decoded(out, path, UNICODE_ESCAPES_TOO);

    merge_separators(&decoded);
    fit_utf8(&decoded);
    remove_dot_segments(&decoded);
    out->length = start + decoded.length;
}

void uri_put_normalised(struct growing *out, const struct uri *uri)
{
    uri_put_path(out, uri->path);
    if (uri->query.data) {
        put_text(out, TEXT("?"));
        put_decoded(out, uri->query, BYTE_ESCAPES);
    }
    if (uri->fragment.data) {
        put_text(out, TEXT("#"));
        put_decoded(out, uri->fragment, UNICODE_ESCAPES_TOO);
    }
}

void uri_put_host(struct growing *out, struct bytes host)
{
    struct growing decoded = put_decoded(out, host, UNICODE_ESCAPES_TOO);

    for (uint32_t i = 0; i < decoded.length; i++)
        decoded.data[i] = lower_case(decoded.data[i]);
    for (; decoded.length > 0 && decoded.data[decoded.length - 1] == '.'; decoded.length--)
        out->length--;
}
