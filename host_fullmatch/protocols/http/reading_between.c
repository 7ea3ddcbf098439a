/* Finds the next start line, after a message or a loss. */
#include <rte_common.h>

#include "host_fullmatch/protocols/http/reading_parts.h"

#define USUAL_HEADERS_LENGTH 1024u

static bool is_interim(uint64_t status)
{
    return status / 100 == 1 && status != 101;
}

static bool begin_exchange(struct reading *reading, struct bytes line)
{
    struct exchange *latest = reading->reader->exchange;
    struct message scratch = {.parts = start_line_split(reading->direction, line)};

    if (reading->direction == HTTP_REQUEST)
        return connection_begin_request(reading->session, reading->connection);
    /* Stray bytes have begun the response already. */
    if (latest && !latest->messages[HTTP_RESPONSE].line.data) {
        body_free(reading->session, &latest->messages[HTTP_RESPONSE].body);
        if (!is_interim(message_status(&scratch)))
            return true;
    }
    if (is_interim(message_status(&scratch)))
        return connection_begin_interim(reading->session, reading->connection);
    return connection_begin_response(reading->session, reading->connection);
}

void finish_simple_request(struct reading *reading)
{
    struct reading requests = reading_of(reading->session, reading->connection, HTTP_REQUEST);

    if (requests.reader->place == IN_HEADERS && requests.reader->pending.length == 0 &&
        !reading_message(&requests)->parts.protocol.data &&
        !reading_message(&requests)->headers.raw.data)
        finish_head(&requests);
}

static void begin_message(struct reading *reading, struct bytes whole)
{
    struct reader *reader = reading->reader;
    struct bytes line = trim_end(whole, is_line_end);
    struct bytes after = NO_TEXT;
    struct growing headers = {0};

    if (reading->direction == HTTP_RESPONSE) {
        line = trim_start(line, is_line_end);
        if (find_byte(line, '\r') < line.length) {
            line.length = find_byte(line, '\r');
            after = bytes_after(whole, line.data - whole.data + line.length + 1);
        }
    }
    reading_finish_body(reading);
    if (!begin_exchange(reading, line) ||
        !growing_append(reading->session, &reading_message(reading)->line, line) ||
        !growing_reserve(reading->session, &headers,
                         after.length + RTE_MIN(reading->rest.length, USUAL_HEADERS_LENGTH))) {
        reading_stop(reading);
        return;
    }

    struct message *message = reading_message(reading);
    message->parts = start_line_split(reading->direction, growing_bytes(&message->line));
    put_text(&headers, after);
    growing_free(reading->session, &reader->pending);
    *reader = (struct reader){IN_HEADERS, reader->exchange, {0}, headers, headers.length, false};
    reading_inspect(reading, WEIR_STAGE_FIRST);
}

/* Bytes outside any message count as body: of the latest, or of a response without a head. */
static void add_stray(struct reading *reading, struct bytes bytes)
{
    struct reader *reader = reading->reader;
    bool is_answer = reading->direction == HTTP_RESPONSE &&
                     (!reader->exchange ||
                      (reading->connection->unanswered > 0 && reading_message(reading)->line.data));

    if (is_answer) {
        reading_finish_body(reading);
        if (!connection_begin_response(reading->session, reading->connection)) {
            reading_stop(reading);
            return;
        }
    }
    reading_add_to_body(reading, bytes);
    reader->pending.length = 0;
    if (reader->place != ADRIFT)
        reader->place = ends_line(bytes) ? BETWEEN_MESSAGES : IN_STRAY_LINE;
}

/* With no request outstanding, the server takes any line for one. */
static bool takes_any_line(const struct reading *reading)
{
    return reading->direction == HTTP_REQUEST && reading->connection->unanswered == 0 &&
           !reading->reader->framing.awaits_permission;
}

void use_line_between_messages(struct reading *reading, struct bytes line)
{
    struct reader *reader = reading->reader;

    if (trim_start(line, is_space).length == 0) {
        if (reader->exchange && !reading_message(reading)->body.is_settled &&
            reading_message(reading)->body.content.length > 0)
            reading_add_to_body(reading, line);
        reader->pending.length = 0;
    } else if (reader->takes_any_line || start_line_is_plausible(reading->direction, line)) {
        begin_message(reading, line);
    } else {
        add_stray(reading, line);
    }
}

void read_between_messages(struct reading *reading)
{
    struct reader *reader = reading->reader;

    if (reader->pending.length == 0)
        reader->takes_any_line = takes_any_line(reading);

    struct bytes line = reading_line(reading);
    if (ends_line(line))
        use_line_between_messages(reading, line);
    else if (!reader->takes_any_line && !start_line_is_possible(reading->direction, line))
        add_stray(reading, line);
}

void read_stray_line(struct reading *reading)
{
    struct bytes piece = reading_take_line(reading);

    reading_add_to_body(reading, piece);
    if (ends_line(piece))
        reading->reader->place = BETWEEN_MESSAGES;
}

void use_line_adrift(struct reading *reading, struct bytes line)
{
    uint32_t start = start_line_find(reading->direction, line);

    if (reading->direction == HTTP_RESPONSE && start > 0)
        add_stray(reading, text_first(line, start));
    reading->reader->pending.length = 0;
    if (start < line.length && reading->reader->place != STOPPED)
        begin_message(reading, bytes_after(line, start));
}

void read_adrift(struct reading *reading)
{
    struct bytes line = reading_line(reading);

    if (ends_line(line))
        use_line_adrift(reading, line);
}
