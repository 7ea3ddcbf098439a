#include "host_fullmatch/protocols/http/reading.h"

#include <rte_common.h>

/* A longer line loses its end. */
#define LINE_LIMIT 65536u

/* More headers than this are inspected in batches. */
#define HEADERS_LIMIT 65536u

#define USUAL_HEADERS_LENGTH 1024u

struct reading reading_of(struct session *session, struct connection *connection,
                          unsigned direction)
{
    return (struct reading){session, connection, &connection->readers[direction], direction,
                            NO_TEXT};
}

static struct message *message_of(const struct reading *reading)
{
    return &reading->reader->exchange->messages[reading->direction];
}

static void inspect(struct reading *reading, uint32_t stage)
{
    session_inspect(reading->session, &reading->reader->exchange->transaction, reading->direction,
                    stage);
}

static void stop(struct reading *reading)
{
    reading->reader->place = STOPPED;
    session_skip(reading->session, reading->direction, SKIP_THE_REST);
}

static struct bytes take(struct reading *reading, uint64_t count)
{
    struct bytes taken = text_first(reading->rest, RTE_MIN(count, reading->rest.length));

    reading->rest = bytes_after(reading->rest, taken.length);
    return taken;
}

static struct bytes take_through_line_end(struct reading *reading)
{
    return take(reading, find_byte(reading->rest, '\n') + 1);
}

static bool ends_line(struct bytes bytes)
{
    return bytes.length > 0 && bytes.data[bytes.length - 1] == '\n';
}

/* Adds a piece to the pending line, and returns that line so far. */
static struct bytes extend_line(struct reading *reading, struct bytes piece)
{
    struct reader *reader = reading->reader;
    uint32_t room = LINE_LIMIT - (reader->pending.length - reader->line_start);
    bool is_cut = piece.length > room;

    if (!growing_append(reading->session, &reader->pending, text_first(piece, room))) {
        stop(reading);
        return NO_TEXT;
    }
    if (is_cut && ends_line(piece)) {
        session_note_limit(reading->session);
        reader->pending.data[reader->pending.length - 1] = '\n';
    }
    return bytes_after(growing_bytes(&reader->pending), reader->line_start);
}

/* The current line so far. It is copied only if it is, or was, unfinished. */
static struct bytes read_line(struct reading *reading)
{
    struct bytes piece = take_through_line_end(reading);

    if (reading->reader->pending.length == 0 && ends_line(piece) && piece.length <= LINE_LIMIT)
        return piece;
    return extend_line(reading, piece);
}

static void add_to_body(struct reading *reading, struct bytes bytes)
{
    message_of(reading)->body_length += bytes.length;
    body_add(reading->reader->exchange, reading->direction, bytes);
}

static void finish_body(struct reading *reading)
{
    if (reading->reader->exchange)
        body_finish(reading->reader->exchange, reading->direction);
}

static void finish_message(struct reading *reading)
{
    finish_body(reading);
    reading->reader->place = BETWEEN_MESSAGES;
}

/* ---- Headers ---- */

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
    struct message *message = message_of(reading);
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
    stop(reading);
    return false;
}

static void inspect_headers(struct reading *reading)
{
    struct reader *reader = reading->reader;

    if (!adopt_lines(reading))
        return;
    if (reader->place == IN_HEADERS) {
        read_framing(&reader->framing, reading->direction, &message_of(reading)->headers);
        body_read_headers(reader->exchange, reading->direction);
    }
    /* Rules that expect the headers of a real response would misfire on "100 Continue". */
    if (message_status(message_of(reading)) != 100 || message_of(reading)->headers.count > 0)
        inspect(reading, WEIR_STAGE_SECOND);
}

static bool is_interim(uint64_t status)
{
    return status / 100 == 1 && status != 101;
}

/* Returns whether the response is the connection's last. */
static bool leave_http(struct reading *reading)
{
    const struct message *response = message_of(reading);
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
        session_upgrade(reading->session, take(reading, reading->rest.length));
        reading->reader->place = STOPPED;
    } else {
        /* A WebSocket stays HTTP to raw rules, as it does in Suricata. */
        stop(&requests);
        stop(reading);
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
    uint64_t status = message_status(message_of(reading));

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

static void finish_head(struct reading *reading)
{
    inspect_headers(reading);
    if (reading->reader->place == STOPPED)
        return;
    if (reading->direction == HTTP_RESPONSE && leave_http(reading))
        return;
    if (message_status(message_of(reading)) / 100 == 4)
        excuse_request_body(reading);
    reading->reader->place = place_after_head(reading);
}

static void finish_trailers(struct reading *reading)
{
    struct reader *reader = reading->reader;

    if (trim_end(growing_bytes(&reader->pending), is_line_end).length > 0)
        inspect_headers(reading);
    reader->pending.length = reader->line_start = 0;
    if (reader->place != STOPPED)
        finish_message(reading);
}

static void read_header_line(struct reading *reading)
{
    struct reader *reader = reading->reader;
    struct bytes line = extend_line(reading, take_through_line_end(reading));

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

/* ---- Between messages ---- */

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

/* A request line without a protocol may be all there is, which only the answer shows. */
static void finish_simple_request(struct reading *reading)
{
    struct reading requests = reading_of(reading->session, reading->connection, HTTP_REQUEST);

    if (requests.reader->place == IN_HEADERS && requests.reader->pending.length == 0 &&
        !message_of(&requests)->parts.protocol.data && !message_of(&requests)->headers.raw.data)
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
    finish_body(reading);
    if (!begin_exchange(reading, line) ||
        !growing_append(reading->session, &message_of(reading)->line, line) ||
        !growing_reserve(reading->session, &headers,
                         after.length + RTE_MIN(reading->rest.length, USUAL_HEADERS_LENGTH))) {
        stop(reading);
        return;
    }

    struct message *message = message_of(reading);
    message->parts = start_line_split(reading->direction, growing_bytes(&message->line));
    put_text(&headers, after);
    growing_free(reading->session, &reader->pending);
    *reader = (struct reader){IN_HEADERS, reader->exchange, {0}, headers, headers.length, false};
    inspect(reading, WEIR_STAGE_FIRST);
}

/* Bytes outside any message count as body: of the latest, or of a response without a head. */
static void add_stray(struct reading *reading, struct bytes bytes)
{
    struct reader *reader = reading->reader;
    bool is_answer = reading->direction == HTTP_RESPONSE &&
                     (!reader->exchange ||
                      (reading->connection->unanswered > 0 && message_of(reading)->line.data));

    if (is_answer) {
        finish_body(reading);
        if (!connection_begin_response(reading->session, reading->connection)) {
            stop(reading);
            return;
        }
    }
    add_to_body(reading, bytes);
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

static void use_line_between_messages(struct reading *reading, struct bytes line)
{
    struct reader *reader = reading->reader;

    if (trim_start(line, is_space).length == 0) {
        if (reader->exchange && !message_of(reading)->body.is_settled &&
            message_of(reading)->body.content.length > 0)
            add_to_body(reading, line);
        reader->pending.length = 0;
    } else if (reader->takes_any_line || start_line_is_plausible(reading->direction, line)) {
        begin_message(reading, line);
    } else {
        add_stray(reading, line);
    }
}

static void read_between_messages(struct reading *reading)
{
    struct reader *reader = reading->reader;

    if (reader->pending.length == 0)
        reader->takes_any_line = takes_any_line(reading);

    struct bytes line = read_line(reading);
    if (ends_line(line))
        use_line_between_messages(reading, line);
    else if (!reader->takes_any_line && !start_line_is_possible(reading->direction, line))
        add_stray(reading, line);
}

static void read_stray_line(struct reading *reading)
{
    struct bytes piece = take_through_line_end(reading);

    add_to_body(reading, piece);
    if (ends_line(piece))
        reading->reader->place = BETWEEN_MESSAGES;
}

/* What precedes the next response is likely the body of one whose head was lost. */
static void use_line_adrift(struct reading *reading, struct bytes line)
{
    uint32_t start = start_line_find(reading->direction, line);

    if (reading->direction == HTTP_RESPONSE && start > 0)
        add_stray(reading, text_first(line, start));
    reading->reader->pending.length = 0;
    if (start < line.length && reading->reader->place != STOPPED)
        begin_message(reading, bytes_after(line, start));
}

static void read_adrift(struct reading *reading)
{
    struct bytes line = read_line(reading);

    if (ends_line(line))
        use_line_adrift(reading, line);
}

/* ---- Bodies ---- */

static void count_down(struct reading *reading, uint64_t count)
{
    struct reader *reader = reading->reader;

    reader->framing.remaining -= count;
    if (reader->framing.remaining > 0)
        return;
    reader->framing.awaits_permission = false;
    if (reader->place == IN_CHUNK)
        reader->place = AFTER_CHUNK;
    else
        finish_message(reading);
}

static void read_counted(struct reading *reading)
{
    struct bytes piece = take(reading, reading->reader->framing.remaining);

    add_to_body(reading, piece);
    count_down(reading, piece.length);
}

static void read_chunk_size(struct reading *reading)
{
    struct reader *reader = reading->reader;
    struct bytes line = read_line(reading);
    bool is_whole = ends_line(line);
    /* The spaces before an unfinished size are not passed over again for each piece. */
    struct bytes digits = trim_start(is_whole ? line : text_first(line, 16), is_space);

    if (digits.length > 0 && !read_number(digits, 16, &reader->framing.remaining)) {
        /* It was not chunked after all. */
        add_to_body(reading, line);
        reader->pending.length = 0;
        reader->place = is_whole ? BETWEEN_MESSAGES : IN_STRAY_LINE;
    } else if (is_whole) {
        message_of(reading)->body_length += line.length;
        reader->pending.length = 0;
        if (digits.length > 0)
            reader->place = reader->framing.remaining > 0 ? IN_CHUNK : IN_TRAILERS;
    }
}

static void read_after_chunk(struct reading *reading)
{
    struct bytes piece = take_through_line_end(reading);

    message_of(reading)->body_length += piece.length;
    if (ends_line(piece))
        reading->reader->place = IN_CHUNK_SIZE;
}

static void skip_counted(struct reading *reading)
{
    uint64_t remaining = reading->reader->framing.remaining;

    session_skip(reading->session, reading->direction, remaining);
    message_of(reading)->body_length += remaining;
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

static void skip_unwanted_body(struct reading *reading)
{
    struct reader *reader = reading->reader;
    bool is_counted = reader->place == IN_COUNTED_BODY || reader->place == IN_CHUNK;

    if ((!is_counted && reader->place != IN_ENDLESS_BODY) ||
        body_is_wanted(reader->exchange, reading->direction))
        return;
    if (!is_counted) {
        finish_body(reading);
        stop(reading);
    } else if (!reader->framing.awaits_permission || message_of(reading)->body_length > 0) {
        skip_counted(reading);
    }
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
            add_to_body(reading, take(reading, reading->rest.length));
            break;
        case IN_CHUNK_SIZE:
            read_chunk_size(reading);
            break;
        case AFTER_CHUNK:
            read_after_chunk(reading);
            break;
        case STOPPED:
            take(reading, reading->rest.length);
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
    else if (reader->place == IN_CHUNK_SIZE && message_of(reading)->body_length == 0)
        add_to_body(reading, pending);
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
    message_of(reading)->body_length += length;
    body_lose(reader->exchange, reading->direction);
    if (is_counted)
        count_down(reading, length);
}
