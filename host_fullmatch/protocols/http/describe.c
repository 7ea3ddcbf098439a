#include "host_fullmatch/protocols/http/describe.h"

#include "host_fullmatch/protocols/http/buffers.h"
#include "host_fullmatch/protocols/json_text.h"

static void add_text(json_t *object, const char *name, struct bytes text)
{
    if (text.data)
        json_add_text(object, name, text);
}

static void add_number(json_t *object, const char *name, uint64_t number)
{
    json_object_set_new(object, name, json_integer((json_int_t)number));
}

static void add_number_after(json_t *object, const char *name, struct bytes text, uint8_t mark)
{
    uint32_t at = find_byte(text, mark);
    uint64_t number;

    if (at < text.length && read_number(bytes_after(text, at + 1), 10, &number))
        add_number(object, name, number);
}

static void add_range(json_t *http, struct bytes text)
{
    if (!text.data)
        return;

    json_t *range = json_object();
    add_text(range, "raw", text);
    add_number_after(range, "start", text, ' ');
    add_number_after(range, "end", text, '-');
    add_number_after(range, "size", text, '/');
    json_object_set_new(http, "content_range", range);
}

void exchange_describe(struct exchange *exchange, json_t *event)
{
    const struct message *request = &exchange->messages[HTTP_REQUEST];
    const struct message *response = &exchange->messages[HTTP_RESPONSE];
    struct bytes type = headers_value(&response->headers, HEADER_CONTENT_TYPE);
    uint16_t port = authority_port(exchange_authority(exchange));
    json_t *http = json_object();

    add_text(http, "hostname", exchange_buffer(exchange, HTTP_REQUEST, WEIR_BUFFER_HTTP_HOST, 0));
    if (port)
        add_number(http, "http_port", port);
    add_text(http, "url", request->parts.target);
    add_text(http, "http_user_agent", headers_value(&request->headers, HEADER_USER_AGENT));
    add_text(http, "xff", headers_value(&request->headers, HEADER_X_FORWARDED_FOR));
    add_text(http, "http_content_type", text_first(type, find_byte(type, ';')));
    add_range(http, headers_value(&response->headers, HEADER_CONTENT_RANGE));
    add_text(http, "http_refer", headers_value(&request->headers, HEADER_REFERER));
    add_text(http, "http_method", request->parts.method);
    add_text(http, "protocol", request->parts.protocol);
    if (response->parts.status.data)
        add_number(http, "status", message_status(response));
    add_text(http, "redirect", headers_value(&response->headers, HEADER_LOCATION));
    add_number(http, "length", response->body_length);
    json_object_set_new(event, "http", http);
}
