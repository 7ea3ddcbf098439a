/* The steps that every place of the reader takes: bytes, lines, and calls to the session. */
#include <rte_common.h>

#include "host_fullmatch/protocols/http/reading_parts.h"

/* A longer line loses its end. */
#define LINE_LIMIT 65536u

struct message *reading_message(const struct reading *reading)
{
    return &reading->reader->exchange->messages[reading->direction];
}

void reading_inspect(struct reading *reading, uint32_t stage)
{
    session_inspect(reading->session, &reading->reader->exchange->transaction, reading->direction,
                    stage);
}

void reading_stop(struct reading *reading)
{
    reading->reader->place = STOPPED;
    session_skip(reading->session, reading->direction, SKIP_THE_REST);
}

struct bytes reading_take(struct reading *reading, uint64_t count)
{
    struct bytes taken = text_first(reading->rest, RTE_MIN(count, reading->rest.length));

    reading->rest = bytes_after(reading->rest, taken.length);
    return taken;
}

struct bytes reading_take_line(struct reading *reading)
{
    return reading_take(reading, find_byte(reading->rest, '\n') + 1);
}

bool ends_line(struct bytes bytes)
{
    return bytes.length > 0 && bytes.data[bytes.length - 1] == '\n';
}

struct bytes reading_extend_line(struct reading *reading, struct bytes piece)
{
    struct reader *reader = reading->reader;
    uint32_t room = LINE_LIMIT - (reader->pending.length - reader->line_start);
    bool is_cut = piece.length > room;

    if (!growing_append(reading->session, &reader->pending, text_first(piece, room))) {
        reading_stop(reading);
        return NO_TEXT;
    }
    if (is_cut && ends_line(piece)) {
        session_note_limit(reading->session);
        reader->pending.data[reader->pending.length - 1] = '\n';
    }
    return bytes_after(growing_bytes(&reader->pending), reader->line_start);
}

struct bytes reading_line(struct reading *reading)
{
    struct bytes piece = reading_take_line(reading);

    if (reading->reader->pending.length == 0 && ends_line(piece) && piece.length <= LINE_LIMIT)
        return piece;
    return reading_extend_line(reading, piece);
}

void reading_add_to_body(struct reading *reading, struct bytes bytes)
{
    reading_message(reading)->body_length += bytes.length;
    body_add(reading->reader->exchange, reading->direction, bytes);
}

void reading_finish_body(struct reading *reading)
{
    if (reading->reader->exchange)
        body_finish(reading->reader->exchange, reading->direction);
}

void reading_forget_built(struct reading *reading)
{
    if (reading->reader->exchange)
        message_forget_built(reading->session, reading_message(reading));
}

void reading_finish_message(struct reading *reading)
{
    reading_finish_body(reading);
    reading_forget_built(reading);
    reading->reader->place = BETWEEN_MESSAGES;
}
