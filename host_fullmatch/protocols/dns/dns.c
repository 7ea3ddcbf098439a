/* DNS over UDP and TCP. Each message is a transaction. */
#include "host_fullmatch/protocols/dns/dns.h"

#include <rte_common.h>
#include <string.h>

#include "host_fullmatch/protocols/dns/message.h"
#include "host_fullmatch/protocols/gathering.h"

#define LENGTH_SIZE 2u

/* Pointers can make a short message say very much. */
#define MOST_QUESTIONS 256u
#define NAMES_ROOM 16384u

/* A header and one question with the longest lawful name. */
#define REMEMBERED_SIZE (DNS_HEADER_SIZE + 255u + 4u)

struct dns_transaction {
    struct transaction base;
    struct bytes message;
    unsigned direction;
    uint8_t opcode;
    uint32_t name_count;
    const struct bytes *names;
};

struct dns_stream {
    struct short_field length_field;
    uint32_t length; /* Of the message being read, or 0 between messages. */
    struct growing held;
};

struct dns {
    struct dns_stream streams[2];
    uint64_t transactions;

    /* The start of the latest message, for the alerts of raw rules. */
    uint8_t latest[REMEMBERED_SIZE];
    uint16_t latest_length;
    uint8_t latest_direction;
};

static enum detection detect(const struct opening *opening)
{
    if (opening->server_port != DNS_PORT && opening->client_port != DNS_PORT)
        return DETECTED_NOT;

    struct reader reader = {.rest = opening->bytes};
    uint32_t length = opening->is_datagram ? reader.rest.length : read_number(&reader, LENGTH_SIZE);
    struct dns_header header = dns_read_header(&reader);

    if (reader.has_failed)
        return DETECTED_MAYBE;
    if (opening->is_datagram && length == OPENING_LIMIT)
        length = UINT16_MAX; /* Only its start is shown. */
    if (!dns_is_plausible(header, length))
        return opening->is_datagram ? DETECTED_MAYBE : DETECTED_NOT;

    /* A client must not hide its queries by sending a response first. */
    bool is_response = header.flags & DNS_IS_RESPONSE;
    return is_response != opening->direction && opening->server_port != DNS_PORT ? DETECTED_REVERSED
                                                                                 : DETECTED;
}

static void inspect_message(struct session *session, struct dns *dns, unsigned direction,
                            struct bytes message)
{
    struct reader reader = {.rest = message};
    struct dns_header header = dns_read_header(&reader);

    if (!dns_is_plausible(header, message.length) ||
        (direction == 0 && header.flags & DNS_IS_RESPONSE))
        return;

    uint8_t room[NAMES_ROOM + DNS_NAME_ROOM];
    struct bytes names[MOST_QUESTIONS];
    uint32_t used = 0;
    struct dns_transaction transaction = {
        .message = message,
        .direction = direction,
        .opcode = dns_opcode(header),
        .names = names,
    };

    for (uint32_t i = 0; i < header.questions; i++) {
        struct dns_question question;

        if (i == MOST_QUESTIONS || used > NAMES_ROOM) {
            session_note_limit(session);
            break;
        }
        if (!dns_read_question(&reader, message, room + used, &question)) {
            if (i == 0)
                return;
            break;
        }
        if (question.name.length > 0)
            names[transaction.name_count++] = question.name;
        used += question.name.length;
    }

    dns->latest_length = RTE_MIN(message.length, REMEMBERED_SIZE);
    dns->latest_direction = direction;
    memcpy(dns->latest, message.data, dns->latest_length);

    transaction.base.id = dns->transactions++;
    session_inspect(session, &transaction.base, direction, WEIR_STAGE_FIRST);
    session_close_transaction(session, &transaction.base);
}

static void feed_stream(struct session *session, struct dns *dns, unsigned direction,
                        struct bytes bytes)
{
    struct dns_stream *stream = &dns->streams[direction];
    struct reader field;
    struct bytes message;

    while (bytes.length > 0) {
        if (stream->length == 0) {
            if (gather_short(&stream->length_field, &bytes, LENGTH_SIZE, &field))
                stream->length = read_number(&field, LENGTH_SIZE);
        } else if (gather(session, &stream->held, &bytes, stream->length, &message)) {
            inspect_message(session, dns, direction, message);
            stream->length = 0;
        }
    }
}

static void feed(struct session *session, void *state, unsigned direction, struct bytes bytes)
{
    if (session_is_datagram(session)) {
        inspect_message(session, state, direction, bytes);
        return;
    }
    feed_stream(session, state, direction, bytes);
    /* A zone transfer can be long. */
    if (direction == 1 && !session_wants(session, WEIR_BUFFER_DNS_OPCODE, direction))
        session_skip(session, direction, SKIP_THE_REST);
}

/* Unless the loss ends inside the present message, the next segment is taken to begin one. */
static void gap(struct session *session, void *state, unsigned direction, uint32_t length)
{
    struct dns_stream *stream = &((struct dns *)state)->streams[direction];
    uint32_t missing = stream->length - stream->held.length;

    if (length < missing)
        session_skip(session, direction, missing - length);
    stream->length = stream->held.length = stream->length_field.length = 0;
}

static void release(struct session *session, void *state)
{
    struct dns *dns = state;

    growing_free(session, &dns->streams[0].held);
    growing_free(session, &dns->streams[1].held);
}

static bool buffer(struct transaction *base, unsigned direction, uint32_t which, uint32_t index,
                   struct bytes *out)
{
    const struct dns_transaction *transaction = (struct dns_transaction *)base;

    if (which == WEIR_BUFFER_DNS_OPCODE)
        *out = (struct bytes){&transaction->opcode, 1};
    else if (which == WEIR_BUFFER_DNS_QUERY && direction == 0 && index < transaction->name_count)
        *out = transaction->names[index];
    else
        return false;
    return true;
}

static void describe(void *state, struct transaction *base, json_t *event)
{
    const struct dns *dns = state;
    const struct dns_transaction *transaction = (struct dns_transaction *)base;

    if (transaction)
        dns_describe_message(transaction->message, transaction->direction, base->id, event);
    else if (dns->transactions > 0)
        dns_describe_message((struct bytes){dns->latest, dns->latest_length}, dns->latest_direction,
                             dns->transactions - 1, event);
}

const struct parser dns_parser = {
    .service = WEIR_SERVICE_DNS,
    .state_size = sizeof(struct dns),
    .detect = detect,
    .feed = feed,
    .gap = gap,
    .release = release,
    .buffer = buffer,
    .describe = describe,
};
