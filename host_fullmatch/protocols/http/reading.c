#include "host_fullmatch/protocols/http/reading.h"

#include "host_fullmatch/protocols/http/reading_parts.h"

struct reading reading_of(struct session *session, struct connection *connection,
                          unsigned direction)
{
    return (struct reading){session, connection, &connection->readers[direction], direction,
                            NO_TEXT};
}

void reading_feed(struct reading *reading, struct bytes bytes)
{
    struct reader *reader = reading->reader;

    if (reading->direction == HTTP_RESPONSE)
        finish_simple_request(reading);
    for (reading->rest = bytes; reading->rest.length > 0;) {
        switch (reader->place) {
        case BETWEEN_MESSAGES:
            read_between_messages(reading);
            break;
        case IN_STRAY_LINE:
            read_stray_line(reading);
            break;
        case ADRIFT:
            read_adrift(reading);
            break;
        case IN_HEADERS:
        case IN_TRAILERS:
            read_header_line(reading);
            break;
        case IN_COUNTED_BODY:
        case IN_CHUNK:
            read_counted(reading);
            break;
        case IN_ENDLESS_BODY:
            reading_add_to_body(reading, reading_take(reading, reading->rest.length));
            break;
        case IN_CHUNK_SIZE:
            read_chunk_size(reading);
            break;
        case AFTER_CHUNK:
            read_after_chunk(reading);
            break;
        case STOPPED:
            reading_take(reading, reading->rest.length);
            break;
        }
    }
    if (reader->exchange)
        body_inspect(reader->exchange, reading->direction);
    skip_unwanted_body(reading);
}

/* Has what there is of a message inspected. */
static void flush(struct reading *reading)
{
    struct reader *reader = reading->reader;
    struct bytes pending = growing_bytes(&reader->pending);

    if (reader->place == BETWEEN_MESSAGES && pending.length > 0)
        use_line_between_messages(reading, pending);
    else if (reader->place == ADRIFT && pending.length > 0)
        use_line_adrift(reading, pending);
    else if (reader->place == IN_CHUNK_SIZE && reading_message(reading)->body_length == 0)
        reading_add_to_body(reading, pending);
    if (reader->place == IN_HEADERS)
        inspect_headers(reading);
    else if (reader->place == IN_TRAILERS)
        finish_trailers(reading);
    if (reader->exchange)
        body_settle(reader->exchange, reading->direction);
}

/* A FIN may be forged, so the reader keeps its place. */
void reading_end(struct reading *reading)
{
    struct reader *reader = reading->reader;
    struct reader before = *reader;

    reader->pending = (struct growing){0};
    if (growing_append(reading->session, &reader->pending, growing_bytes(&before.pending)))
        flush(reading);
    growing_free(reading->session, &reader->pending);
    before.exchange = reader->exchange;
    if (reader->place == STOPPED)
        before.place = STOPPED;
    *reader = before;
}

static void go_adrift(struct reading *reading)
{
    struct reader *reader = reading->reader;

    flush(reading);
    if (reader->exchange)
        body_lose(reader->exchange, reading->direction);
    reader->pending.length = reader->line_start = 0;
    if (reader->place != STOPPED)
        reader->place = ADRIFT;
}

void reading_lose(struct reading *reading, uint32_t length)
{
    struct reader *reader = reading->reader;
    bool is_counted = reader->place == IN_COUNTED_BODY || reader->place == IN_CHUNK;

    if (reader->place != IN_ENDLESS_BODY && (!is_counted || length > reader->framing.remaining)) {
        go_adrift(reading);
        return;
    }
    reading_message(reading)->body_length += length;
    body_lose(reader->exchange, reading->direction);
    if (is_counted)
        count_down(reading, length);
}
