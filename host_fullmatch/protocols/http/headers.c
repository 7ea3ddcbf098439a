#include "host_fullmatch/protocols/http/headers.h"

#include <rte_common.h>

#define USUAL_COUNT 16u
#define SHORT_LINE 16u

/* An unknown name is compared with only so many before it, which keeps the time linear. */
#define COMPARED_NAMES 128u

static const struct bytes NAMES[HEADER_NAME_COUNT] = {
    [HEADER_HOST] = CONSTANT_TEXT("host"),
    [HEADER_USER_AGENT] = CONSTANT_TEXT("user-agent"),
    [HEADER_ACCEPT] = CONSTANT_TEXT("accept"),
    [HEADER_ACCEPT_ENCODING] = CONSTANT_TEXT("accept-encoding"),
    [HEADER_ACCEPT_LANGUAGE] = CONSTANT_TEXT("accept-language"),
    [HEADER_CONNECTION] = CONSTANT_TEXT("connection"),
    [HEADER_CONTENT_DISPOSITION] = CONSTANT_TEXT("content-disposition"),
    [HEADER_CONTENT_ENCODING] = CONSTANT_TEXT("content-encoding"),
    [HEADER_CONTENT_LENGTH] = CONSTANT_TEXT("content-length"),
    [HEADER_CONTENT_RANGE] = CONSTANT_TEXT("content-range"),
    [HEADER_CONTENT_TYPE] = CONSTANT_TEXT("content-type"),
    [HEADER_COOKIE] = CONSTANT_TEXT("cookie"),
    [HEADER_EXPECT] = CONSTANT_TEXT("expect"),
    [HEADER_LOCATION] = CONSTANT_TEXT("location"),
    [HEADER_REFERER] = CONSTANT_TEXT("referer"),
    [HEADER_SERVER] = CONSTANT_TEXT("server"),
    [HEADER_SET_COOKIE] = CONSTANT_TEXT("set-cookie"),
    [HEADER_TRANSFER_ENCODING] = CONSTANT_TEXT("transfer-encoding"),
    [HEADER_UPGRADE] = CONSTANT_TEXT("upgrade"),
    [HEADER_X_FORWARDED_FOR] = CONSTANT_TEXT("x-forwarded-for"),
};

struct parsing {
    struct session *session;
    struct headers *headers;
    unsigned direction;
    bool is_strict_about_folds;
    bool has_repeats;
    struct bytes rest;
};

static enum header_name recognise(struct bytes name)
{
    for (enum header_name known = HEADER_OTHER + 1; known < HEADER_NAME_COUNT; known++)
        if (same_caseless(name, NAMES[known]))
            return known;
    return HEADER_OTHER;
}

static bool is_folding(uint8_t byte)
{
    return is_blank(byte) || byte == 0;
}

static bool has_colon(struct bytes line)
{
    return find_byte(line, ':') < line.length;
}

/* Takes the next line and its end. In a response, a lone CR ends a line too. */
static struct bytes take_line(struct parsing *parsing)
{
    struct bytes rest = parsing->rest;
    uint32_t end =
        parsing->direction == HTTP_RESPONSE ? find_kind(rest, is_line_end) : find_byte(rest, '\n');
    struct bytes after = bytes_after(rest, end);

    if (parsing->direction == HTTP_RESPONSE)
        parsing->rest = trim_start(after, is_line_end);
    else
        parsing->rest = bytes_after(after, after.length > 0);
    return trim_end(text_first(rest, end), is_line_end);
}

/* Reserves all that could be needed at once, so that nothing in it moves. */
static bool prepare_rewriting(struct parsing *parsing)
{
    struct headers *headers = parsing->headers;

    return headers->rewritten.data ||
           growing_reserve(parsing->session, &headers->rewritten, 3 * headers->raw.length + 2);
}

/* Adds to a line those that continue it. */
static bool unfold(struct parsing *parsing, struct bytes *line)
{
    struct growing *out = &parsing->headers->rewritten;
    uint32_t start = out->length;
    bool is_complete = has_colon(*line);

    while (parsing->rest.length > 0 && is_folding(parsing->rest.data[0])) {
        struct bytes before = parsing->rest;
        struct bytes more = take_line(parsing);

        if (parsing->is_strict_about_folds && is_complete && has_colon(more)) {
            parsing->rest = before;
            break;
        }
        if (!prepare_rewriting(parsing))
            return false;
        if (out->length == start)
            put_text(out, *line);
        put_text(out, more);
        is_complete |= has_colon(more);
        *line = bytes_after(growing_bytes(out), start);
    }
    return true;
}

/* A line without a name is all value. */
static struct header split_header(unsigned direction, struct bytes line)
{
    struct bytes name = text_first(line, find_byte(line, ':'));

    if (name.length == line.length ||
        (direction == HTTP_REQUEST && find_byte(name, 0) < name.length))
        return (struct header){.name = text_first(line, 0), .value = trim(line, is_blank)};
    return (struct header){
        .name = direction == HTTP_REQUEST ? trim_end(name, is_blank) : trim_end(name, is_space),
        .value = trim(bytes_after(line, name.length + 1), is_blank),
    };
}

static struct header *find_earlier(const struct headers *headers, const struct header *header)
{
    if (header->known != HEADER_OTHER) {
        uint32_t place = headers->places[header->known];
        return place ? &headers->list[place - 1] : NULL;
    }
    for (uint32_t i = 0; i < RTE_MIN(headers->count, COMPARED_NAMES); i++)
        if (same_caseless(headers->list[i].name, header->name))
            return &headers->list[i];
    return NULL;
}

/* A head is kept until the next, so a short one should not hold the room of a usual one. */
static uint32_t likely_count(const struct headers *headers)
{
    return RTE_MIN(headers->raw.length / SHORT_LINE + 1, USUAL_COUNT);
}

static bool add_header(struct parsing *parsing, struct header header)
{
    struct headers *headers = parsing->headers;

    if (!headers->list || headers->count == headers->capacity) {
        uint32_t capacity = RTE_MAX(2 * headers->capacity, likely_count(headers));
        struct header *list =
            session_resize(parsing->session, headers->list, capacity * sizeof(*list));
        if (!list)
            return false;
        headers->list = list;
        headers->capacity = capacity;
    }

    header.known = recognise(header.name);
    header.last_repeat = headers->count;
    struct header *earlier = find_earlier(headers, &header);
    if (earlier && header.known == HEADER_CONTENT_LENGTH)
        return true;
    if (earlier) {
        headers->list[earlier->last_repeat].next_repeat = headers->count;
        earlier->last_repeat = headers->count;
        header.is_repeat = parsing->has_repeats = true;
    } else {
        headers->places[header.known] = headers->count + 1;
    }
    headers->list[headers->count++] = header;
    return true;
}

static void join_repeats(struct headers *headers)
{
    struct growing *out = &headers->rewritten;
    uint32_t kept = 0;

    for (uint32_t i = 0; i < headers->count; i++) {
        struct header header = headers->list[i];
        uint32_t start = out->length;

        if (header.is_repeat)
            continue;
        if (header.next_repeat) {
            put_text(out, header.value);
            for (uint32_t at = header.next_repeat; at; at = headers->list[at].next_repeat) {
                put_text(out, TEXT(", "));
                put_text(out, headers->list[at].value);
            }
            header.value = bytes_after(growing_bytes(out), start);
        }
        headers->list[kept++] = header;
        headers->places[header.known] = kept;
    }
    headers->count = kept;
}

bool headers_parse(struct session *session, struct headers *headers, unsigned direction,
                   struct bytes protocol)
{
    struct parsing parsing = {
        .session = session,
        .headers = headers,
        .direction = direction,
        .is_strict_about_folds =
            direction == HTTP_RESPONSE && same_caseless(protocol, TEXT("HTTP/1.1")),
        .rest = growing_bytes(&headers->raw),
    };

    headers->count = 0;
    memset(headers->places, 0, sizeof(headers->places));
    growing_free(session, &headers->rewritten);
    while (parsing.rest.length > 0) {
        struct bytes line = take_line(&parsing);

        if (line.length == 0)
            continue;
        line = trim_start(line, is_folding);
        if (!unfold(&parsing, &line) || !add_header(&parsing, split_header(direction, line)))
            return false;
    }
    if (!parsing.has_repeats)
        return true;
    if (!prepare_rewriting(&parsing))
        return false;
    join_repeats(headers);
    return true;
}

struct bytes headers_value(const struct headers *headers, enum header_name name)
{
    uint32_t place = headers->places[name];

    return place ? headers->list[place - 1].value : NO_TEXT;
}

static bool ends_word(uint8_t byte)
{
    return byte == ',' || is_space(byte);
}

struct bytes header_take_word(struct bytes *list)
{
    struct bytes word = text_first(*list, find_kind(*list, ends_word));

    *list = trim_start(bytes_after(*list, word.length), ends_word);
    return word;
}

static uint32_t find_parameter_end(struct bytes text)
{
    bool is_quoted = false;

    for (uint32_t i = 0; i < text.length; i++) {
        if (i > 0 && text.data[i - 1] == '\\')
            continue;
        if (text.data[i] == ';' && !is_quoted)
            return i;
        is_quoted ^= text.data[i] == '"';
    }
    return text.length;
}

struct bytes header_parameter(struct bytes value, struct bytes name)
{
    while (value.length > 0) {
        uint32_t end = find_parameter_end(value);
        struct bytes parameter = trim_start(text_first(value, end), is_space);

        if (parameter.length > name.length && starts_caseless(parameter, name)) {
            parameter = bytes_after(parameter, name.length);
            parameter = bytes_after(parameter, parameter.data[0] == '"');
            parameter.length -= parameter.length > 0 && parameter.data[parameter.length - 1] == '"';
            return parameter;
        }
        value = bytes_after(value, RTE_MIN(end + 1, value.length));
    }
    return NO_TEXT;
}

void headers_free(struct session *session, struct headers *headers)
{
    growing_free(session, &headers->raw);
    growing_free(session, &headers->rewritten);
    session_free(session, headers->list);
    *headers = (struct headers){0};
}
