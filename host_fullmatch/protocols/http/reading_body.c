/* Takes a body out of its framing, or has the NIC skip or scan it. */
#include "host_fullmatch/protocols/http/reading_parts.h"

void count_down(struct reading *reading, uint64_t count)
{
    struct reader *reader = reading->reader;

    reader->framing.remaining -= count;
    if (reader->framing.remaining > 0)
        return;
    reader->framing.awaits_permission = false;
    if (reader->place == IN_CHUNK)
        reader->place = AFTER_CHUNK;
    else
        reading_finish_message(reading);
}

void read_counted(struct reading *reading)
{
    struct bytes piece = reading_take(reading, reading->reader->framing.remaining);

    reading_add_to_body(reading, piece);
    count_down(reading, piece.length);
}

void read_chunk_size(struct reading *reading)
{
    struct reader *reader = reading->reader;
    struct bytes line = reading_line(reading);
    bool is_whole = ends_line(line);
    /* The spaces before an unfinished size are not passed over again for each piece. */
    struct bytes digits = trim_start(is_whole ? line : text_first(line, 16), is_space);

    if (digits.length > 0 && !read_number(digits, 16, &reader->framing.remaining)) {
        /* It was not chunked after all. */
        reading_add_to_body(reading, line);
        reader->pending.length = 0;
        reader->place = is_whole ? BETWEEN_MESSAGES : IN_STRAY_LINE;
    } else if (is_whole) {
        reading_message(reading)->body_length += line.length;
        reader->pending.length = 0;
        if (digits.length > 0)
            reader->place = reader->framing.remaining > 0 ? IN_CHUNK : IN_TRAILERS;
    }
}

void read_after_chunk(struct reading *reading)
{
    struct bytes piece = reading_take_line(reading);

    reading_message(reading)->body_length += piece.length;
    if (ends_line(piece))
        reading->reader->place = IN_CHUNK_SIZE;
}

static void skip_counted(struct reading *reading)
{
    uint64_t remaining = reading->reader->framing.remaining;

    session_skip(reading->session, reading->direction, remaining);
    reading_message(reading)->body_length += remaining;
    count_down(reading, remaining);
}

bool reading_lull(const struct connection *connection, struct lull *lull)
{
    const struct reader *reader = &connection->readers[HTTP_RESPONSE];

    if (reader->place != IN_COUNTED_BODY ||
        !body_can_be_scanned(reader->exchange, HTTP_RESPONSE, reader->framing.remaining))
        return false;
    *lull = (struct lull){
        .direction = HTTP_RESPONSE,
        .behind = reader->exchange->messages[HTTP_RESPONSE].body.content.length,
        .ahead = reader->framing.remaining,
        .transaction = &reader->exchange->transaction,
    };
    return true;
}

void reading_pass_lull(struct reading *reading)
{
    body_pass(reading->reader->exchange, reading->direction, reading->reader->framing.remaining);
    skip_counted(reading);
}

void skip_unwanted_body(struct reading *reading)
{
    struct reader *reader = reading->reader;
    bool is_counted = reader->place == IN_COUNTED_BODY || reader->place == IN_CHUNK;

    if ((!is_counted && reader->place != IN_ENDLESS_BODY) ||
        body_is_wanted(reader->exchange, reading->direction))
        return;
    if (!is_counted) {
        reading_finish_body(reading);
        reading_stop(reading);
    } else if (!reader->framing.awaits_permission || reading_message(reading)->body_length > 0) {
        skip_counted(reading);
    }
}
