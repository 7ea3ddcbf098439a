#include "host_fullmatch/protocols/http/buffers.h"

#define LINE_END TEXT("\r\n")

static void put_header(struct growing *out, const struct header *header)
{
    put_text(out, header->name);
    put_text(out, TEXT(": "));
    put_text(out, header->value);
}

static void put_headers(struct growing *out, const struct headers *headers, uint32_t left_out_place)
{
    for (uint32_t i = 0; i < headers->count; i++) {
        if (i + 1 != left_out_place) {
            put_header(out, &headers->list[i]);
            put_text(out, LINE_END);
        }
    }
}

static void put_names(struct growing *out, const struct headers *headers)
{
    for (uint32_t i = 0; i < headers->count; i++) {
        put_text(out, LINE_END);
        put_text(out, headers->list[i].name);
    }
    put_text(out, TEXT("\r\n\r\n"));
}

static void put_host(struct growing *out, const struct exchange *exchange)
{
    struct bytes host = exchange_uri(exchange).authority.host;

    if (host.data) {
        uri_put_host(out, host);
        return;
    }
    host = exchange_authority(exchange).host;
    for (uint32_t i = 0; i < host.length; i++)
        out->data[out->length++] = lower_case(host.data[i]);
}

static enum header_name cookie_header(unsigned direction)
{
    return direction == HTTP_REQUEST ? HEADER_COOKIE : HEADER_SET_COOKIE;
}

static uint32_t longest_possible(const struct message *message, enum built which)
{
    const struct headers *headers = &message->headers;

    if (which == BUILT_URI || which == BUILT_PATH)
        return message->parts.target.length;
    if (which == BUILT_HOST)
        return message->parts.target.length + headers_value(headers, HEADER_HOST).length;
    return message->line.length + headers->raw.length + headers->rewritten.length +
           4 * (headers->count + 1);
}

static struct bytes built(struct exchange *exchange, unsigned direction, enum built which)
{
    struct message *message = &exchange->messages[direction];
    const struct headers *headers = &message->headers;
    struct growing *out = &message->built[which];

    if (out->data || !growing_reserve(exchange->session, out, longest_possible(message, which)))
        return growing_bytes(out);
    switch (which) {
    case BUILT_URI: {
        struct uri uri = exchange_uri(exchange);
        uri_put_normalised(out, &uri);
        break;
    }
    case BUILT_PATH:
        uri_put_path(out, exchange_uri(exchange).path);
        break;
    case BUILT_HOST:
        put_host(out, exchange);
        break;
    case BUILT_START:
        put_text(out, growing_bytes(&message->line));
        put_text(out, LINE_END);
        put_headers(out, headers, 0);
        put_text(out, headers->count > 0 ? LINE_END : NO_TEXT);
        break;
    case BUILT_HEADER:
        put_headers(out, headers, headers->places[cookie_header(direction)]);
        break;
    default:
        put_names(out, headers);
    }
    return growing_bytes(out);
}

static struct bytes one_header(struct session *session, struct message *message, uint32_t index)
{
    struct growing *out = &message->built[BUILT_SINGLE_HEADERS];

    if (index >= message->headers.count)
        return NO_TEXT;
    /* Each gets a place of its own, since the caller may hold on to several. */
    if (!out->data) {
        if (!growing_reserve(session, out, longest_possible(message, BUILT_HEADER)))
            return NO_TEXT;
        for (uint32_t i = 0; i < message->headers.count; i++) {
            message->headers.list[i].built_at = out->length;
            put_header(out, &message->headers.list[i]);
        }
    }
    const struct header *header = &message->headers.list[index];
    return (struct bytes){out->data + header->built_at,
                          header->name.length + 2 + header->value.length};
}

static struct bytes unless_empty(struct bytes bytes)
{
    return bytes.length > 0 ? bytes : NO_TEXT;
}

static struct bytes part_of(const struct body *body, struct stretch stretch)
{
    if (!multipart_has_file(&body->multipart))
        return NO_TEXT;
    return (struct bytes){body->content.data + stretch.start, stretch.length};
}

static bool body_is_file(const struct exchange *exchange, unsigned direction)
{
    return exchange->messages[direction].body.content.length > 0 &&
           (direction == HTTP_RESPONSE || exchange_method_is(exchange, TEXT("POST")) ||
            exchange_method_is(exchange, TEXT("PUT")));
}

static struct bytes file_data(const struct exchange *exchange, unsigned direction)
{
    const struct body *body = &exchange->messages[direction].body;

    if (body->multipart.delimiter.length > 0)
        return unless_empty(part_of(body, body->multipart.content));
    return body_is_file(exchange, direction) ? growing_bytes(&body->content) : NO_TEXT;
}

static struct bytes file_name(struct exchange *exchange, unsigned direction)
{
    const struct message *message = &exchange->messages[direction];

    if (message->body.multipart.delimiter.length > 0)
        return part_of(&message->body, message->body.multipart.name);
    if (!body_is_file(exchange, direction))
        return NO_TEXT;
    if (direction == HTTP_RESPONSE) {
        struct bytes disposition = headers_value(&message->headers, HEADER_CONTENT_DISPOSITION);
        struct bytes name = header_parameter(disposition, TEXT("filename="));
        if (name.data)
            return name;
    }
    return exchange_uri(exchange).path.data ? built(exchange, HTTP_REQUEST, BUILT_PATH) : NO_TEXT;
}

static enum header_name header_of(uint32_t buffer)
{
    switch (buffer) {
    case WEIR_BUFFER_HTTP_USER_AGENT:
        return HEADER_USER_AGENT;
    case WEIR_BUFFER_HTTP_ACCEPT:
        return HEADER_ACCEPT;
    case WEIR_BUFFER_HTTP_ACCEPT_ENC:
        return HEADER_ACCEPT_ENCODING;
    case WEIR_BUFFER_HTTP_ACCEPT_LANG:
        return HEADER_ACCEPT_LANGUAGE;
    case WEIR_BUFFER_HTTP_REFERER:
        return HEADER_REFERER;
    case WEIR_BUFFER_HTTP_CONNECTION:
        return HEADER_CONNECTION;
    case WEIR_BUFFER_HTTP_CONTENT_TYPE:
        return HEADER_CONTENT_TYPE;
    case WEIR_BUFFER_HTTP_CONTENT_LEN:
        return HEADER_CONTENT_LENGTH;
    case WEIR_BUFFER_HTTP_SERVER:
        return HEADER_SERVER;
    case WEIR_BUFFER_HTTP_LOCATION:
        return HEADER_LOCATION;
    default:
        return HEADER_OTHER;
    }
}

static struct bytes head_buffer(struct exchange *exchange, unsigned direction, uint32_t buffer)
{
    const struct message *message = &exchange->messages[direction];
    const struct headers *headers = &message->headers;

    switch (buffer) {
    case WEIR_BUFFER_HTTP_METHOD:
        return message->parts.method;
    case WEIR_BUFFER_HTTP_URI:
        return built(exchange, direction, BUILT_URI);
    case WEIR_BUFFER_HTTP_URI_RAW:
        return message->parts.target;
    case WEIR_BUFFER_HTTP_REQUEST_LINE:
    case WEIR_BUFFER_HTTP_RESPONSE_LINE:
        return growing_bytes(&message->line);
    case WEIR_BUFFER_HTTP_PROTOCOL:
        return message->parts.protocol;
    case WEIR_BUFFER_HTTP_STAT_CODE:
        return message->parts.status;
    case WEIR_BUFFER_HTTP_STAT_MSG:
        return message->parts.reason;
    case WEIR_BUFFER_HTTP_START:
        return built(exchange, direction, BUILT_START);
    case WEIR_BUFFER_HTTP_HEADER:
        return unless_empty(built(exchange, direction, BUILT_HEADER));
    case WEIR_BUFFER_HTTP_HEADER_RAW:
        return unless_empty(growing_bytes(&headers->raw));
    case WEIR_BUFFER_HTTP_HEADER_NAMES:
        return headers->count > 0 ? built(exchange, direction, BUILT_HEADER_NAMES) : NO_TEXT;
    case WEIR_BUFFER_HTTP_HOST:
        return exchange_authority(exchange).host.data ? built(exchange, direction, BUILT_HOST)
                                                      : NO_TEXT;
    case WEIR_BUFFER_HTTP_HOST_RAW:
        return exchange_uri(exchange).authority.host.data ? built(exchange, direction, BUILT_HOST)
                                                          : headers_value(headers, HEADER_HOST);
    case WEIR_BUFFER_HTTP_COOKIE:
        return headers_value(headers, cookie_header(direction));
    default:
        return header_of(buffer) ? headers_value(headers, header_of(buffer)) : NO_TEXT;
    }
}

struct bytes exchange_buffer(struct exchange *exchange, unsigned direction, uint32_t buffer,
                             uint32_t index)
{
    struct message *message = &exchange->messages[direction];

    if (buffer == WEIR_BUFFER_HTTP_REQUEST_HEADER || buffer == WEIR_BUFFER_HTTP_RESPONSE_HEADER)
        return one_header(exchange->session, message, index);
    if (index > 0)
        return NO_TEXT;
    switch (buffer) {
    case WEIR_BUFFER_HTTP_REQUEST_BODY:
    case WEIR_BUFFER_HTTP_RESPONSE_BODY:
        return unless_empty(growing_bytes(&message->body.content));
    case WEIR_BUFFER_FILE_DATA:
        return file_data(exchange, direction);
    case WEIR_BUFFER_FILE_NAME:
        return file_name(exchange, direction);
    default:
        return message->line.data ? head_buffer(exchange, direction, buffer) : NO_TEXT;
    }
}
