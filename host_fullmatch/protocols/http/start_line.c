#include "host_fullmatch/protocols/http/start_line.h"

#include <rte_common.h>

#include "host_fullmatch/protocols/http/http.h"

#define LONGEST_METHOD 32u
#define HTTP2_PREFACE TEXT("PRI * HTTP/2.0\r\n")

/* Only so much of an unfinished line is examined, since that happens for each of its pieces. */
#define TELLING_LENGTH 64u

static const struct bytes METHODS[] = {
    CONSTANT_TEXT("GET"),
    CONSTANT_TEXT("POST"),
    CONSTANT_TEXT("HEAD"),
    CONSTANT_TEXT("PUT"),
    CONSTANT_TEXT("CONNECT"),
    CONSTANT_TEXT("OPTIONS"),
    CONSTANT_TEXT("DELETE"),
    CONSTANT_TEXT("TRACE"),
    CONSTANT_TEXT("PATCH"),
    CONSTANT_TEXT("PROPFIND"),
    CONSTANT_TEXT("PROPPATCH"),
    CONSTANT_TEXT("MKCOL"),
    CONSTANT_TEXT("COPY"),
    CONSTANT_TEXT("MOVE"),
    CONSTANT_TEXT("LOCK"),
    CONSTANT_TEXT("UNLOCK"),
    CONSTANT_TEXT("CHECKOUT"),
    CONSTANT_TEXT("UNCHECKOUT"),
    CONSTANT_TEXT("CHECKIN"),
    CONSTANT_TEXT("UPDATE"),
    CONSTANT_TEXT("LABEL"),
    CONSTANT_TEXT("REPORT"),
    CONSTANT_TEXT("MKWORKSPACE"),
    CONSTANT_TEXT("MKACTIVITY"),
    CONSTANT_TEXT("MERGE"),
    CONSTANT_TEXT("INVALID"),
    CONSTANT_TEXT("VERSION-CONTROL"),
    CONSTANT_TEXT("BASELINE-CONTROL"),
};

static bool is_known_method(struct bytes word)
{
    for (size_t i = 0; i < RTE_DIM(METHODS); i++)
        if (same_caseless(word, METHODS[i]))
            return true;
    return false;
}

static bool is_outside_token(uint8_t byte)
{
    uint8_t letter = lower_case(byte);

    if ((letter >= 'a' && letter <= 'z') || is_digit(byte))
        return false;
    return byte == 0 || !strchr("!#$%&'*+-.^_`|~", byte);
}

static bool is_padding(uint8_t byte)
{
    return byte == 0 || is_space(byte);
}

static bool is_control(uint8_t byte)
{
    return byte < ' ' && !is_space(byte);
}

/* Takes `length` bytes, and the space after them. */
static struct bytes take(struct bytes *rest, uint32_t length)
{
    struct bytes word = text_first(*rest, length);

    *rest = trim_start(bytes_after(*rest, length), is_space);
    return length > 0 ? word : NO_TEXT;
}

struct start_line start_line_split(unsigned direction, struct bytes line)
{
    struct start_line parts = {0};
    struct bytes rest = trim_start(line, is_space);

    if (direction == HTTP_RESPONSE) {
        parts.protocol = take(&rest, find_kind(rest, is_space));
        parts.status = take(&rest, find_kind(rest, is_space));
        parts.reason = take(&rest, rest.length);
        return parts;
    }
    parts.method = take(&rest, find_kind(rest, is_space));
    /* A tab or the like ends the target only when no true space follows. */
    uint32_t space = find_byte(rest, ' ');
    parts.target = take(&rest, space < rest.length ? space : find_kind(rest, is_space));
    parts.protocol = take(&rest, rest.length);
    return parts;
}

static bool may_start_with(struct bytes text, struct bytes start)
{
    return starts_caseless(text, text_first(start, text.length));
}

bool start_line_is_possible(unsigned direction, struct bytes beginning)
{
    struct bytes text = text_first(beginning, TELLING_LENGTH);

    if (direction == HTTP_RESPONSE)
        return may_start_with(trim_start(text, is_padding), TEXT("http"));
    text = trim_start(text, is_space);
    uint32_t end = find_kind(text, is_outside_token);
    return end <= LONGEST_METHOD && (end == text.length || is_space(text.data[end]));
}

static bool ends_with_version(struct bytes line)
{
    line = trim_end(line, is_space);
    uint32_t start = line.length;

    while (start > 0 && !is_space(line.data[start - 1]))
        start--;
    return start > 0 && starts_caseless(bytes_after(line, start), TEXT("http/"));
}

bool start_line_is_plausible(unsigned direction, struct bytes line)
{
    if (direction == HTTP_RESPONSE)
        return starts_caseless(trim_start(line, is_padding), TEXT("http"));
    line = trim_start(line, is_space);
    return is_known_method(text_first(line, find_kind(line, is_space))) ||
           (start_line_is_possible(direction, line) && ends_with_version(line));
}

uint32_t start_line_find(unsigned direction, struct bytes line)
{
    if (direction == HTTP_RESPONSE) {
        for (uint32_t at = 0;
             (at += find_text(bytes_after(line, at), TEXT("HTTP/1."))) + 10 < line.length; at++)
            if (line.data[at + 8] == ' ' && is_digit(line.data[at + 9]))
                return at;
        return line.length;
    }
    if (!ends_with_version(line))
        return line.length;

    struct bytes rest = trim_end(line, is_space);
    for (unsigned words = 0; words < 2; words++) {
        while (rest.length > 0 && !is_space(rest.data[rest.length - 1]))
            rest.length--;
        rest = trim_end(rest, is_space);
    }
    for (uint32_t length = RTE_MIN(rest.length, LONGEST_METHOD); length > 0; length--)
        if (is_known_method(bytes_after(rest, rest.length - length)))
            return rest.length - length;
    return start_line_is_plausible(direction, line) ? 0 : line.length;
}

static enum detection detect_response(struct bytes text)
{
    if (starts_caseless(text, TEXT("http/")))
        return DETECTED;
    return may_start_with(text, TEXT("http/")) ? DETECTED_MAYBE : DETECTED_NOT;
}

static enum detection detect_request(struct bytes text, bool is_all)
{
    uint32_t end = find_kind(text, is_outside_token);

    if (!start_line_is_possible(HTTP_REQUEST, text) || starts_caseless(text, HTTP2_PREFACE))
        return DETECTED_NOT;
    if (end == text.length)
        return DETECTED_MAYBE;
    if (is_blank(text.data[end]) && is_known_method(text_first(text, end)))
        return DETECTED;

    struct bytes line = text_first(text, find_byte(text, '\n'));
    if (line.length < text.length)
        return ends_with_version(line) ? DETECTED : DETECTED_NOT;
    if (find_kind(line, is_control) < line.length)
        return DETECTED_NOT;
    if (!is_all)
        return DETECTED_MAYBE;
    /* A long target must not hide a request. */
    struct bytes target = trim_start(bytes_after(line, end), is_space);
    return may_start_with(target, TEXT("/")) || may_start_with(target, TEXT("http")) ? DETECTED
                                                                                     : DETECTED_NOT;
}

enum detection start_line_detect(const struct opening *opening)
{
    struct bytes text = trim_start(opening->bytes, is_space);
    bool is_all = opening->bytes.length >= OPENING_LIMIT;

    if (opening->is_datagram)
        return DETECTED_NOT;

    enum detection answers[] = {detect_request(text, is_all), detect_response(text)};
    if (answers[opening->direction] == DETECTED)
        return DETECTED;
    if (answers[!opening->direction] == DETECTED)
        return DETECTED_REVERSED;
    if (answers[HTTP_REQUEST] == DETECTED_NOT && answers[HTTP_RESPONSE] == DETECTED_NOT)
        return DETECTED_NOT;
    /* Servers pass over any number of blank lines. */
    bool is_blank_lines =
        opening->direction == HTTP_REQUEST && is_all && is_line_end(opening->bytes.data[0]);
    return is_blank_lines ? DETECTED : DETECTED_MAYBE;
}

/* Any word, and then a path. */
static bool begins_with_odd_request(struct bytes text)
{
    text = trim_start(text_first(text, OPENING_LIMIT), is_space);
    struct bytes method = text_first(text, find_kind(text, is_space));
    struct bytes target = trim_start(bytes_after(text, method.length), is_blank);

    return find_kind(method, is_control) == method.length &&
           (starts_caseless(target, TEXT("/")) || starts_caseless(target, TEXT("http://")));
}

bool http_find_request(struct bytes text, uint32_t first_new, bool is_midstream, uint32_t *at)
{
    uint32_t start = first_new;

    *at = 0;
    if (starts_caseless(text, HTTP2_PREFACE))
        return false;
    if (!is_midstream && first_new < OPENING_LIMIT && begins_with_odd_request(text))
        return true;
    if (find_byte(bytes_after(text, first_new), '\n') == text.length - first_new)
        return false;
    while (start > 0 && text.data[start - 1] != '\n')
        start--;
    for (uint32_t length;
         (length = find_byte(bytes_after(text, start), '\n')) < text.length - start;
         start += length + 1) {
        struct bytes line = text_first(bytes_after(text, start), length);

        if (is_midstream ? start_line_find(HTTP_REQUEST, line) < length
                         : ends_with_version(line) &&
                               (start == 0 || start_line_is_plausible(HTTP_REQUEST, line))) {
            *at = start;
            return true;
        }
    }
    return false;
}
