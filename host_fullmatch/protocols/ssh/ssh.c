/* SSH up to its first NEWKEYS: the banners and the offered algorithms. One transaction. */
#include "host_fullmatch/protocols/ssh/ssh.h"

#include <rte_common.h>
#include <zlib.h>

#include "host_fullmatch/protocols/json_text.h"
#include "host_fullmatch/protocols/spelling.h"
#include "host_fullmatch/protocols/words.h"

#define LAWFUL_BANNER 256u
#define LONGEST_BANNER 4096u
#define LONGEST_GREETING 65536u /* The banner, and the lines before it. */
#define LONGEST_PACKET 262144u

/* A packet's length, the length of its padding, and its type. */
#define HEADER_SIZE 6u
#define COUNTED_IN_HEADER 2u
#define COOKIE_SIZE 16u

enum packet_type {
    KEXINIT = 20,
    NEWKEYS = 21,
};

enum phase {
    IN_GREETING,
    AFTER_CARRIAGE_RETURN,
    IN_PACKETS,
    HAS_NEW_KEYS,
    STOPPED,
};

struct ssh_side {
    enum phase phase;
    uint32_t greeting_length;
    struct growing banner;
    struct bytes protocol; /* These two point into the banner. */
    struct bytes software;

    struct short_field header;
    uint32_t packet_left;
    bool is_packet_wanted;
    struct growing held;
    uint32_t packets_digest;

    struct growing hassh_string;
    uint8_t hassh[MD5_TEXT_LENGTH];
};

struct ssh {
    struct transaction transaction;
    struct ssh_side sides[2];
};

static enum detection detect(const struct opening *opening)
{
    return detect_words(opening, (const char *const[]){"ssh-", NULL});
}

/* "SSH-protocol-software comments" */
static bool show_banner(struct session *session, struct ssh *ssh, unsigned direction)
{
    struct ssh_side *side = &ssh->sides[direction];
    struct bytes text = growing_bytes(&side->banner);

    if (!take_word(&text, "ssh-"))
        return false;
    side->protocol = take_until(&text, '-');
    side->software = text.length > 0 && text.data[0] == ' ' ? text : take_until(&text, ' ');
    session_inspect(session, &ssh->transaction, direction, WEIR_STAGE_FIRST);
    return true;
}

static void read_greeting(struct session *session, struct ssh *ssh, unsigned direction,
                          struct bytes *bytes)
{
    struct ssh_side *side = &ssh->sides[direction];
    uint32_t length = 0;

    while (length < bytes->length && bytes->data[length] != '\r' && bytes->data[length] != '\n')
        length++;
    struct bytes text = take_up_to(bytes, length);
    struct bytes ending = take_up_to(bytes, 1);

    side->greeting_length += text.length + ending.length;
    text.length = RTE_MIN(text.length, LONGEST_BANNER - side->banner.length);
    if (!growing_append(session, &side->banner, text)) {
        side->phase = STOPPED;
    } else if (ending.length == 0) {
        /* An overlong banner may never end. */
        if (text.length > 0 && side->banner.length >= LAWFUL_BANNER)
            show_banner(session, ssh, direction);
    } else if (show_banner(session, ssh, direction)) {
        side->phase = ending.data[0] == '\r' ? AFTER_CARRIAGE_RETURN : IN_PACKETS;
    } else {
        side->banner.length = 0;
    }
    if (side->phase == IN_GREETING && side->greeting_length > LONGEST_GREETING) {
        session_note_limit(session);
        side->phase = STOPPED;
    }
}

static bool wants_hassh(const struct session *session)
{
    return session_wants(session, WEIR_BUFFER_SSH_HASSH, 0) ||
           session_wants(session, WEIR_BUFFER_SSH_HASSH_STRING, 0) ||
           session_wants(session, WEIR_BUFFER_SSH_HASSH_SERVER, 1) ||
           session_wants(session, WEIR_BUFFER_SSH_HASSH_SERVER_STRING, 1);
}

static void read_algorithms(struct session *session, struct ssh *ssh, unsigned direction,
                            struct bytes packet)
{
    struct ssh_side *side = &ssh->sides[direction];
    struct reader reader = {.rest = packet};
    struct bytes lists[8];

    read_bytes(&reader, COOKIE_SIZE);
    for (size_t i = 0; i < RTE_DIM(lists); i++)
        lists[i] = read_counted(&reader, 4);
    if (reader.has_failed || !growing_reserve(session, &side->hassh_string, packet.length))
        return;

    /* Key exchange and host keys come first. Ciphers, MACs and compression follow, for each way. */
    growing_append(session, &side->hassh_string, lists[0]);
    for (size_t i = 2 + direction; i < RTE_DIM(lists); i += 2) {
        growing_append(session, &side->hassh_string, (struct bytes){(const uint8_t *)";", 1});
        growing_append(session, &side->hassh_string, lists[i]);
    }
    spell_md5(side->hassh, growing_bytes(&side->hassh_string));
    session_inspect(session, &ssh->transaction, direction, WEIR_STAGE_SECOND);
}

static void begin_packet(struct session *session, struct ssh_side *side, struct reader header)
{
    uint32_t length = read_number(&header, 4);
    read_bytes(&header, 1);
    uint32_t type = read_number(&header, 1);

    if (length < COUNTED_IN_HEADER || length > LONGEST_PACKET)
        side->phase = STOPPED;
    else if (type == NEWKEYS)
        side->phase = HAS_NEW_KEYS;
    side->packet_left = length - COUNTED_IN_HEADER;
    side->is_packet_wanted =
        type == KEXINIT && side->hassh_string.length == 0 && wants_hassh(session);
}

static void read_packets(struct session *session, struct ssh *ssh, unsigned direction,
                         struct bytes *bytes)
{
    struct ssh_side *side = &ssh->sides[direction];
    struct reader header;
    struct bytes packet;

    if (side->packet_left == 0) {
        if (gather_short(&side->header, bytes, HEADER_SIZE, &header))
            begin_packet(session, side, header);
    } else if (!side->is_packet_wanted) {
        side->packet_left -= take_up_to(bytes, side->packet_left).length;
    } else if (gather(session, &side->held, bytes, side->packet_left, &packet)) {
        side->packet_left = 0;
        read_algorithms(session, ssh, direction, packet);
        growing_free(session, &side->held);
    }
}

static void feed(struct session *session, void *state, unsigned direction, struct bytes bytes)
{
    struct ssh *ssh = state;
    struct ssh_side *side = &ssh->sides[direction];

    while (bytes.length > 0 && side->phase < HAS_NEW_KEYS) {
        if (side->phase == IN_GREETING) {
            read_greeting(session, ssh, direction, &bytes);
        } else if (side->phase == AFTER_CARRIAGE_RETURN) {
            take_word(&bytes, "\n");
            side->phase = IN_PACKETS;
        } else {
            struct bytes before = bytes;

            read_packets(session, ssh, direction, &bytes);
            side->packets_digest =
                crc32(side->packets_digest, before.data, before.length - bytes.length);
        }
    }
    /* Each end has its own random cookie, so equal packets are only an echo. */
    if (ssh->sides[0].phase == HAS_NEW_KEYS && ssh->sides[1].phase == HAS_NEW_KEYS &&
        ssh->sides[0].packets_digest != ssh->sides[1].packets_digest)
        session_encrypted(session);
    else if (side->phase >= HAS_NEW_KEYS)
        session_skip(session, direction, SKIP_THE_REST);
}

static void release(struct session *session, void *state)
{
    struct ssh *ssh = state;

    session_close_transaction(session, &ssh->transaction);
    for (unsigned direction = 0; direction < 2; direction++) {
        growing_free(session, &ssh->sides[direction].banner);
        growing_free(session, &ssh->sides[direction].held);
        growing_free(session, &ssh->sides[direction].hassh_string);
    }
}

static bool buffer(struct transaction *transaction, unsigned direction, uint32_t which,
                   uint32_t index, struct bytes *out)
{
    const struct ssh_side *side = &((struct ssh *)transaction)->sides[direction];

    (void)index;
    switch (which) {
    case WEIR_BUFFER_SSH_PROTO:
        *out = side->protocol;
        return out->length > 0;
    case WEIR_BUFFER_SSH_SOFTWARE:
        *out = side->software;
        return out->length > 0;
    case WEIR_BUFFER_SSH_HASSH:
    case WEIR_BUFFER_SSH_HASSH_SERVER:
        *out = (struct bytes){side->hassh, MD5_TEXT_LENGTH};
        return side->hassh_string.length > 0;
    case WEIR_BUFFER_SSH_HASSH_STRING:
    case WEIR_BUFFER_SSH_HASSH_SERVER_STRING:
        *out = growing_bytes(&side->hassh_string);
        return out->length > 0;
    default:
        return false;
    }
}

static void add_side(json_t *both, const char *name, const struct ssh_side *side)
{
    if (side->protocol.length == 0)
        return;
    json_t *object = json_object();
    json_add_text(object, "proto_version", side->protocol);
    if (side->software.length > 0)
        json_add_text(object, "software_version", side->software);
    if (side->hassh_string.length > 0) {
        json_t *hassh = json_object();
        json_add_text(hassh, "hash", (struct bytes){side->hassh, MD5_TEXT_LENGTH});
        json_add_text(hassh, "string", growing_bytes(&side->hassh_string));
        json_object_set_new(object, "hassh", hassh);
    }
    json_object_set_new(both, name, object);
}

static void describe(void *state, struct transaction *transaction, json_t *event)
{
    const struct ssh *ssh = state;

    (void)transaction;
    if (ssh->sides[0].protocol.length == 0 && ssh->sides[1].protocol.length == 0)
        return;
    json_t *both = json_object();
    add_side(both, "client", &ssh->sides[0]);
    add_side(both, "server", &ssh->sides[1]);
    json_object_set_new(event, "ssh", both);
}

const struct parser ssh_parser = {
    .service = WEIR_SERVICE_SSH,
    .state_size = sizeof(struct ssh),
    .detect = detect,
    .feed = feed,
    .release = release,
    .buffer = buffer,
    .describe = describe,
};
