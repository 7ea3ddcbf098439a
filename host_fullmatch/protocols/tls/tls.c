/* TLS records, the handshake messages in them, and the moment when only ciphertext is left. */
#include "host_fullmatch/protocols/tls/tls.h"

#include "host_fullmatch/protocols/gathering.h"
#include "host_fullmatch/protocols/tls/handshake.h"

#define TLS_PORT 443
#define RECORD_HEADER_SIZE 5u
#define MESSAGE_HEADER_SIZE 4u
#define SSL2_HEADER_SIZE 2u
#define SSL2_MARK 0x80u

/* More than any lawful hello. Of a longer chain, the certificates that fit are read. */
#define LONGEST_MESSAGE (256u * 1024u)

/* Four times what servers commonly accept. */
#define MOST_EARLY_DATA 65536u

/* What follows the last record is still shown to rules that wait for raw bytes, however it is cut.
 */
#define BYTES_AFTER_THE_END 2048u

enum record_type {
    CHANGE_CIPHER_SPEC = 20,
    ALERT = 21,
    HANDSHAKE = 22,
    APPLICATION_DATA = 23,
    HEARTBEAT = 24,
};

struct tls_stream {
    struct short_field record_header;
    uint8_t record_type; /* Or SSL2_MARK. */
    uint32_t record_left;
    uint32_t early_data;

    struct short_field message_header;
    bool is_in_message;
    uint8_t message_type;
    uint32_t message_size; /* As much of it as is read. */
    uint32_t ignored_left;
    struct growing held;

    bool has_begun;
    bool is_ciphered;   /* Its handshake records can no longer be read. */
    bool has_shown_all; /* No certificate is still to come. */
    bool is_stopped;
    bool is_senseless;
    bool has_left_tls;
};

struct tls {
    struct handshake handshake;
    struct tls_stream streams[2];
};

static enum detection detect_ssl2(const struct opening *opening)
{
    struct reader reader = {.rest = opening->bytes};
    uint32_t first = read_number(&reader, 1);
    bool is_usual_port = opening->server_port == TLS_PORT;

    if (opening->direction == 1 || (first > SSL2_MARK + 1 && !is_usual_port))
        return DETECTED_NOT;
    read_bytes(&reader, 1);
    uint32_t type = read_number(&reader, 1);
    uint32_t version = read_number(&reader, 2);
    if (reader.has_failed)
        return DETECTED_MAYBE;
    bool is_known = version == SSL_2 || (version >= SSL_3 && version <= TLS_1_2);
    return type == CLIENT_HELLO && (is_known || is_usual_port) ? DETECTED : DETECTED_NOT;
}

static enum detection detect(const struct opening *opening)
{
    struct reader reader = {.rest = opening->bytes};
    uint32_t type = read_number(&reader, 1);

    if (opening->is_datagram)
        return DETECTED_NOT;
    if (type & SSL2_MARK)
        return detect_ssl2(opening);
    if (type < ALERT || type > APPLICATION_DATA)
        return DETECTED_NOT;

    uint32_t version = read_number(&reader, 2);
    if (reader.has_failed)
        return DETECTED_MAYBE;
    if (version < SSL_3 || version > TLS_1_3)
        return DETECTED_NOT;
    if (opening->direction == 1)
        return DETECTED;

    /* Only a flow that was picked up midstream has the server's port on the client's side. */
    if (opening->client_port != TLS_PORT)
        return type == HANDSHAKE ? DETECTED : DETECTED_NOT;
    read_bytes(&reader, 2);
    bool is_client_hello = read_number(&reader, 1) == CLIENT_HELLO && type == HANDSHAKE;
    if (reader.has_failed)
        return DETECTED_MAYBE;
    return is_client_hello ? DETECTED : DETECTED_REVERSED;
}

static void stop(struct session *session, struct tls *tls, unsigned direction)
{
    tls->streams[direction].is_stopped = true;
    session_skip(session, direction, SKIP_THE_REST);
}

static void begin_message(struct session *session, struct tls_stream *stream, unsigned direction,
                          struct reader header)
{
    stream->message_type = read_number(&header, 1);
    uint32_t length = read_number(&header, 3);

    stream->is_in_message = true;
    stream->message_size = handshake_reads(stream->message_type, direction) ? length : 0;
    if (stream->message_size > LONGEST_MESSAGE) {
        stream->message_size = LONGEST_MESSAGE;
        session_note_limit(session);
    }
    stream->ignored_left = length - stream->message_size;
}

static void read_messages(struct session *session, struct tls *tls, unsigned direction,
                          struct bytes bytes)
{
    struct tls_stream *stream = &tls->streams[direction];
    struct reader header;
    struct bytes body;

    while (bytes.length > 0) {
        if (!stream->is_in_message) {
            stream->ignored_left -= take_up_to(&bytes, stream->ignored_left).length;
            if (!gather_short(&stream->message_header, &bytes, MESSAGE_HEADER_SIZE, &header))
                return;
            begin_message(session, stream, direction, header);
        }
        if (!gather(session, &stream->held, &bytes, stream->message_size, &body))
            return;
        stream->is_in_message = false;
        /* An echo server can be made to say a ServerHello, but only after the client's own. */
        stream->is_senseless |=
            stream->message_type == (direction == 0 ? SERVER_HELLO : CLIENT_HELLO);
        stream->has_shown_all |= stream->message_type == SERVER_HELLO_DONE;
        handshake_message(session, &tls->handshake, direction, stream->message_type, body);
        growing_free(session, &stream->held);
    }
}

static void change_cipher(struct tls *tls, unsigned direction)
{
    const struct handshake_side *sides = tls->handshake.sides;

    /* TLS 1.3 may send this record for show, between a hello and its second try. */
    bool may_retry =
        handshake_version(&tls->handshake, direction) > TLS_1_2 && !sides[1].has_valid_hello;

    if (sides[direction].has_valid_hello && !may_retry)
        tls->streams[direction].is_ciphered = tls->streams[direction].has_shown_all = true;
}

/* A client's data counts only once it cannot hide the server's certificate. */
static bool is_encrypted_by_data(const struct tls *tls, unsigned direction)
{
    for (unsigned side = 0; side < 2; side++) {
        if (!tls->handshake.sides[side].has_valid_hello || tls->streams[side].is_senseless)
            return false;
    }
    return direction == 1 || tls->streams[1].has_shown_all ||
           handshake_version(&tls->handshake, 1) > TLS_1_2;
}

static void begin_data(struct session *session, struct tls *tls, unsigned direction)
{
    struct tls_stream *stream = &tls->streams[direction];

    if (is_encrypted_by_data(tls, direction)) {
        tls->streams[0].is_stopped = tls->streams[1].is_stopped = true;
        session_encrypted(session);
        return;
    }
    /* Only a client's early data can have more of the handshake after it. */
    stream->early_data += RECORD_HEADER_SIZE + stream->record_left;
    if (direction == 1 || !tls->handshake.sides[0].has_random ||
        stream->early_data > MOST_EARLY_DATA) {
        stream->has_shown_all = true;
        stop(session, tls, direction);
    }
}

static void begin_record(struct session *session, struct tls *tls, unsigned direction,
                         struct reader header)
{
    struct tls_stream *stream = &tls->streams[direction];

    stream->record_type = read_number(&header, 1);
    uint32_t version = read_number(&header, 2);
    stream->record_left = read_number(&header, 2);

    if (stream->record_type < CHANGE_CIPHER_SPEC || stream->record_type > HEARTBEAT) {
        /* Some receivers pass over a record of an unknown type. */
        stream->is_senseless = true;
        stream->has_left_tls = version >> 8 != SSL_3 >> 8;
        if (stream->has_left_tls)
            stream->record_left = BYTES_AFTER_THE_END;
        return;
    }
    if (!stream->has_begun && stream->record_type != HANDSHAKE)
        handshake_show_version(session, &tls->handshake, direction, version);
    stream->has_begun = true;

    if (stream->record_type == CHANGE_CIPHER_SPEC)
        change_cipher(tls, direction);
    else if (stream->record_type == APPLICATION_DATA)
        begin_data(session, tls, direction);
}

static void read_header(struct session *session, struct tls *tls, unsigned direction,
                        struct bytes *bytes)
{
    struct tls_stream *stream = &tls->streams[direction];
    uint8_t first =
        stream->record_header.length > 0 ? stream->record_header.data[0] : bytes->data[0];
    struct reader header;

    if (stream->has_begun || !(first & SSL2_MARK)) {
        if (gather_short(&stream->record_header, bytes, RECORD_HEADER_SIZE, &header))
            begin_record(session, tls, direction, header);
    } else if (gather_short(&stream->record_header, bytes, SSL2_HEADER_SIZE, &header)) {
        stream->record_type = SSL2_MARK;
        stream->record_left = read_number(&header, SSL2_HEADER_SIZE) & ~(SSL2_MARK << 8);
    }
}

static void read_ssl2_record(struct session *session, struct tls *tls, unsigned direction,
                             struct bytes *bytes)
{
    struct tls_stream *stream = &tls->streams[direction];
    struct bytes record;

    if (!gather(session, &stream->held, bytes, stream->record_left, &record))
        return;
    stream->record_left = 0;
    if (!handshake_ssl2_message(session, &tls->handshake, direction, record))
        stop(session, tls, direction);
}

static void read_record(struct session *session, struct tls *tls, unsigned direction,
                        struct bytes *bytes)
{
    struct tls_stream *stream = &tls->streams[direction];
    struct bytes piece = take_up_to(bytes, stream->record_left);

    stream->record_left -= piece.length;
    if (stream->record_type == HANDSHAKE && !stream->is_ciphered)
        read_messages(session, tls, direction, piece);
    if (stream->has_left_tls && stream->record_left == 0)
        stop(session, tls, direction);
}

static void feed(struct session *session, void *state, unsigned direction, struct bytes bytes)
{
    struct tls *tls = state;
    struct tls_stream *stream = &tls->streams[direction];

    while (bytes.length > 0 && !stream->is_stopped) {
        if (stream->record_left == 0)
            read_header(session, tls, direction, &bytes);
        else if (stream->record_type == SSL2_MARK && !stream->has_left_tls)
            read_ssl2_record(session, tls, direction, &bytes);
        else
            read_record(session, tls, direction, &bytes);
    }
    handshake_show_state(session, &tls->handshake, direction);

    if (!stream->is_stopped && stream->record_type == APPLICATION_DATA && stream->record_left > 0) {
        session_skip(session, direction, stream->record_left);
        stream->record_left = 0;
    }
}

static void gap(struct session *session, void *state, unsigned direction, uint32_t length)
{
    struct tls *tls = state;

    (void)length;
    tls->streams[direction].has_shown_all = true;
    stop(session, tls, direction);
}

static void release(struct session *session, void *state)
{
    struct tls *tls = state;

    handshake_free(session, &tls->handshake);
    growing_free(session, &tls->streams[0].held);
    growing_free(session, &tls->streams[1].held);
}

static void describe(void *state, struct transaction *transaction, json_t *event)
{
    (void)transaction;
    handshake_describe(&((struct tls *)state)->handshake, event);
}

const struct parser tls_parser = {
    .service = WEIR_SERVICE_TLS,
    .state_size = sizeof(struct tls),
    .detect = detect,
    .feed = feed,
    .gap = gap,
    .release = release,
    .buffer = handshake_buffer,
    .describe = describe,
};
