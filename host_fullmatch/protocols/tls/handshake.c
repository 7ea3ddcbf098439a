#include "host_fullmatch/protocols/tls/handshake.h"

#include <string.h>

#include "host_fullmatch/protocols/reader.h"

#define RANDOM_TIME_SIZE 4u

enum ssl2_type {
    SSL2_CLIENT_HELLO = 1,
    SSL2_CLIENT_MASTER_KEY = 2,
    SSL2_SERVER_HELLO = 4,
};

static void set_version(struct handshake_side *side, uint16_t version)
{
    side->version[0] = version >> 8;
    side->version[1] = version;
}

static bool wants_ja3(const struct session *session)
{
    return session_wants(session, WEIR_BUFFER_JA3_HASH, 0) ||
           session_wants(session, WEIR_BUFFER_JA3_STRING, 0) ||
           session_wants(session, WEIR_BUFFER_JA3S_HASH, 1) ||
           session_wants(session, WEIR_BUFFER_JA3S_STRING, 1);
}

static void note_resumption(struct handshake *handshake, const struct hello *hello)
{
    struct bytes id = hello->session_id;
    bool has_id = id.length > 0 && id.length <= sizeof handshake->session_id;

    if (hello->is_from_server) {
        handshake->may_be_resumed |=
            has_id && memcmp(handshake->session_id, id.data, id.length) == 0;
        return;
    }
    handshake->may_be_resumed = hello->offers_ticket;
    if (has_id)
        memcpy(handshake->session_id, id.data, id.length);
}

/* The name and the fingerprint come from the first hello that has one. */
static void read_hello(struct session *session, struct handshake *handshake, unsigned direction,
                       struct bytes body)
{
    struct handshake_side *side = &handshake->sides[direction];
    struct hello hello = hello_read(body, direction == 1);

    set_version(side, hello.version);
    if (hello.random.length > 0) {
        side->has_random = true;
        memcpy(side->random, hello.random.data, TLS_RANDOM_SIZE);
    }
    if (direction == 0 && handshake->server_name.length == 0)
        growing_append(session, &handshake->server_name, hello.server_name);
    if (hello.is_valid && side->ja3.length == 0 && wants_ja3(session) &&
        hello_spell_ja3(session, &hello, &side->ja3))
        spell_md5(side->ja3_hash, growing_bytes(&side->ja3));
    note_resumption(handshake, &hello);
    side->has_valid_hello |= hello.is_valid && hello.ciphers.length > 0 &&
                             !(direction == 1 && hello_is_retry_request(&hello));
    session_inspect(session, &handshake->transaction, direction, WEIR_STAGE_FIRST);
}

static uint8_t state_of(uint32_t type)
{
    switch (type) {
    case CLIENT_HELLO:
        return WEIR_TLS_STATE_CLIENT_HELLO;
    case SERVER_HELLO:
        return WEIR_TLS_STATE_SERVER_HELLO;
    case CLIENT_KEY_EXCHANGE:
        return WEIR_TLS_STATE_CLIENT_KEY_EXCHANGE;
    case SERVER_KEY_EXCHANGE:
        return WEIR_TLS_STATE_SERVER_KEY_EXCHANGE;
    default:
        return WEIR_TLS_STATE_OTHER;
    }
}

bool handshake_reads(uint32_t type, unsigned direction)
{
    return type == CERTIFICATE || type == (direction == 0 ? CLIENT_HELLO : SERVER_HELLO);
}

void handshake_message(struct session *session, struct handshake *handshake, unsigned direction,
                       uint32_t type, struct bytes body)
{
    struct handshake_side *side = &handshake->sides[direction];

    side->state |= state_of(type);
    if (!handshake_reads(type, direction))
        return;
    if (type != CERTIFICATE)
        read_hello(session, handshake, direction, body);
    else if (certificates_read(session, &side->certificates, body,
                               session_wants(session, WEIR_BUFFER_TLS_CERTS, direction)))
        session_inspect(session, &handshake->transaction, direction, WEIR_STAGE_SECOND);
}

bool handshake_ssl2_message(struct session *session, struct handshake *handshake,
                            unsigned direction, struct bytes record)
{
    struct handshake_side *side = &handshake->sides[direction];
    struct reader reader = {.rest = record};
    uint32_t type = read_number(&reader, 1);

    if (direction == 0 && type == SSL2_CLIENT_HELLO) {
        uint16_t version = read_number(&reader, 2);
        uint32_t announced = 0;

        /* The lengths of the ciphers, the session's id and the challenge. */
        for (unsigned i = 0; i < 3; i++)
            announced += read_number(&reader, 2);
        side->has_valid_hello |= announced > 0 && announced == reader.rest.length;
        side->state |= WEIR_TLS_STATE_CLIENT_HELLO;
        handshake_show_version(session, handshake, direction, version);
        return true;
    }
    if (direction == 0 && type == SSL2_CLIENT_MASTER_KEY)
        side->state |= WEIR_TLS_STATE_CLIENT_KEY_EXCHANGE;
    else if (direction == 1 && type == SSL2_SERVER_HELLO)
        side->state |= WEIR_TLS_STATE_SERVER_HELLO;
    handshake_show_version(session, handshake, direction, SSL_2);
    return false;
}

void handshake_show_version(struct session *session, struct handshake *handshake,
                            unsigned direction, uint16_t version)
{
    set_version(&handshake->sides[direction], version);
    session_inspect(session, &handshake->transaction, direction, WEIR_STAGE_FIRST);
}

void handshake_show_state(struct session *session, struct handshake *handshake, unsigned direction)
{
    struct handshake_side *side = &handshake->sides[direction];
    bool is_news = side->state && session_wants(session, WEIR_BUFFER_TLS_STATE, direction);

    session_inspect(session, &handshake->transaction, direction,
                    is_news ? WEIR_STAGE_GROWING : WEIR_STAGE_NOTHING);
    side->state = 0;
}

bool handshake_buffer(struct transaction *transaction, unsigned direction, uint32_t which,
                      uint32_t index, struct bytes *out)
{
    struct handshake *handshake = (struct handshake *)transaction;
    struct handshake_side *side = &handshake->sides[direction];

    switch (which) {
    case WEIR_BUFFER_TLS_SNI:
        *out = growing_bytes(&handshake->server_name);
        return out->length > 0;
    case WEIR_BUFFER_TLS_VERSION:
        *out = (struct bytes){side->version, sizeof side->version};
        return true;
    case WEIR_BUFFER_TLS_STATE:
        *out = (struct bytes){&side->state, 1};
        return true;
    case WEIR_BUFFER_TLS_RANDOM:
        *out = (struct bytes){side->random, TLS_RANDOM_SIZE};
        return side->has_random;
    case WEIR_BUFFER_TLS_RANDOM_TIME:
        *out = (struct bytes){side->random, RANDOM_TIME_SIZE};
        return side->has_random;
    case WEIR_BUFFER_TLS_RANDOM_BYTES:
        *out = bytes_after((struct bytes){side->random, TLS_RANDOM_SIZE}, RANDOM_TIME_SIZE);
        return side->has_random;
    case WEIR_BUFFER_JA3_HASH:
    case WEIR_BUFFER_JA3S_HASH:
        *out = (struct bytes){side->ja3_hash, MD5_TEXT_LENGTH};
        return side->ja3.length > 0;
    case WEIR_BUFFER_JA3_STRING:
    case WEIR_BUFFER_JA3S_STRING:
        *out = growing_bytes(&side->ja3);
        return out->length > 0;
    default:
        return certificates_buffer(&side->certificates, which, index, out);
    }
}

void handshake_free(struct session *session, struct handshake *handshake)
{
    session_close_transaction(session, &handshake->transaction);
    growing_free(session, &handshake->server_name);
    for (unsigned direction = 0; direction < 2; direction++) {
        growing_free(session, &handshake->sides[direction].ja3);
        certificates_free(session, &handshake->sides[direction].certificates);
    }
}
