/* Reads header lines and trailers, and learns from them where the body ends. */
#include "host_fullmatch/protocols/http/reading_parts.h"

/* More headers than this are inspected in batches. */
#define HEADERS_LIMIT 65536u

/* Servers are strict about the word, and some clients are not. */
static bool says_chunked(unsigned direction, struct bytes codings)
{
    if (direction == HTTP_RESPONSE)
        return contains_caseless(codings, TEXT("chunked"));
    while (codings.length > 0)
        if (same_caseless(header_take_word(&codings), TEXT("chunked")))
            return true;
    return false;
}

static void read_framing(struct framing *framing, unsigned direction, const struct headers *headers)
{
    struct bytes length = headers_value(headers, HEADER_CONTENT_LENGTH);

    framing->is_chunked |=
        says_chunked(direction, headers_value(headers, HEADER_TRANSFER_ENCODING));
    framing->awaits_permission |=
        same_caseless(headers_value(headers, HEADER_EXPECT), TEXT("100-continue"));
    if (length.data && !framing->has_length)
        framing->has_length =
            read_number(bytes_after(length, find_kind(length, is_digit)), 10, &framing->remaining);
}

/* Makes the pending lines the message's headers, or adds them if they are trailers. */
static bool adopt_lines(struct reading *reading)
{
    struct reader *reader = reading->reader;
    struct message *message = reading_message(reading);
    struct headers *headers = &message->headers;
    bool is_adopted = true;

    if (reader->place == IN_TRAILERS && headers->raw.length <= HEADERS_LIMIT) {
        is_adopted =
            growing_append(reading->session, &headers->raw, growing_bytes(&reader->pending));
        growing_free(reading->session, &reader->pending);
    } else {
        growing_free(reading->session, &headers->raw);
        headers->raw = reader->pending;
        reader->pending = (struct growing){0};
    }
    reader->line_start = 0;
    message_forget_built(reading->session, message);
    if (is_adopted &&
        headers_parse(reading->session, headers, reading->direction, message->parts.protocol))
        return true;
    headers_free(reading->session, headers);
    reading_stop(reading);
    return false;
}

void inspect_headers(struct reading *reading)
{
    struct reader *reader = reading->reader;

    if (!adopt_lines(reading))
        return;
    if (reader->place == IN_HEADERS) {
        read_framing(&reader->framing, reading->direction, &reading_message(reading)->headers);
        body_read_headers(reader->exchange, reading->direction);
    }
    /* Rules that expect the headers of a real response would misfire on "100 Continue". */
    if (message_status(reading_message(reading)) != 100 ||
        reading_message(reading)->headers.count > 0)
        reading_inspect(reading, WEIR_STAGE_SECOND);
}

/* Returns whether the response is the connection's last. */
static bool leave_http(struct reading *reading)
{
    const struct message *response = reading_message(reading);
    const struct framing *framing = &reading->reader->framing;
    struct reading requests = reading_of(reading->session, reading->connection, HTTP_REQUEST);
    uint64_t status = message_status(response);
    bool is_tunnel =
        status / 100 == 2 && exchange_method_is(reading->reader->exchange, TEXT("CONNECT"));

    if (!is_tunnel && (status != 101 || framing->is_chunked || framing->has_length))
        return false;
    reading_end(&requests);
    if (is_tunnel ||
        starts_caseless(headers_value(&response->headers, HEADER_UPGRADE), TEXT("tls"))) {
        session_upgrade(reading->session, reading_take(reading, reading->rest.length));
        reading->reader->place = STOPPED;
    } else {
        /* A WebSocket stays HTTP to raw rules, as it does in Suricata. */
        reading_stop(&requests);
        reading_stop(reading);
    }
    return true;
}

/* A client that asked for permission and was refused need not send its body. */
static void excuse_request_body(struct reading *reading)
{
    struct reader *requests = &reading->connection->readers[HTTP_REQUEST];

    if (requests->exchange == reading->reader->exchange && requests->place == IN_COUNTED_BODY &&
        requests->framing.awaits_permission &&
        requests->exchange->messages[HTTP_REQUEST].body_length == 0)
        requests->place = BETWEEN_MESSAGES;
}

static enum place place_after_head(const struct reading *reading)
{
    const struct framing *framing = &reading->reader->framing;
    uint64_t status = message_status(reading_message(reading));

    if (reading->direction == HTTP_RESPONSE &&
        (status / 100 == 1 || status == 204 || status == 304 ||
         exchange_method_is(reading->reader->exchange, TEXT("HEAD"))))
        return BETWEEN_MESSAGES;
    if (framing->is_chunked)
        return IN_CHUNK_SIZE;
    if (framing->has_length)
        return framing->remaining > 0 ? IN_COUNTED_BODY : BETWEEN_MESSAGES;
    return reading->direction == HTTP_RESPONSE ? IN_ENDLESS_BODY : BETWEEN_MESSAGES;
}

void finish_head(struct reading *reading)
{
    inspect_headers(reading);
    if (reading->reader->place == STOPPED)
        return;
    if (reading->direction == HTTP_RESPONSE && leave_http(reading))
        return;
    if (message_status(reading_message(reading)) / 100 == 4)
        excuse_request_body(reading);
    reading->reader->place = place_after_head(reading);
    if (reading->reader->place == BETWEEN_MESSAGES)
        reading_forget_built(reading);
}

void finish_trailers(struct reading *reading)
{
    struct reader *reader = reading->reader;

    if (trim_end(growing_bytes(&reader->pending), is_line_end).length > 0)
        inspect_headers(reading);
    reader->pending.length = reader->line_start = 0;
    if (reader->place != STOPPED)
        reading_finish_message(reading);
}

void read_header_line(struct reading *reading)
{
    struct reader *reader = reading->reader;
    struct bytes line = reading_extend_line(reading, reading_take_line(reading));

    if (!ends_line(line))
        return;
    reader->line_start = reader->pending.length;
    if (line.length == 1 || (line.length == 2 && line.data[0] == '\r')) {
        if (reader->place == IN_HEADERS)
            finish_head(reading);
        else
            finish_trailers(reading);
    } else if (reader->pending.length > HEADERS_LIMIT) {
        session_note_limit(reading->session);
        inspect_headers(reading);
    }
}
