#include "host_fullmatch/protocols/feeding.h"

#include <rte_common.h>

#include "host_fullmatch/protocols/detection.h"
#include "host_fullmatch/transactions.h"

/* How much is kept of what one side says, such as a long greeting, until the other shows the
 * protocol. */
#define LONGEST_WAIT 8192u

static void release_parser(struct session *session)
{
    if (session->parser) {
        session->parser->release(session, session->state);
        session_free(session, session->state);
    }
    session->parser = NULL;
    session->state = NULL;
}

void feeding_release(struct session *session)
{
    release_parser(session);
    for (unsigned sender = 0; sender < 2; sender++) {
        growing_free(session, &session->sides[sender].opening);
        session->sides[sender].skip = SKIP_THE_REST;
    }
}

static void decide(struct session *session, uint32_t service, const struct parser *parser)
{
    bool is_wanted = inspector_services(session->all->inspector) >> service & 1;

    session->service = session->suspect->header.service = service;
    if (parser && parser->feed && is_wanted &&
        (session->state = session_allocate(session, parser->state_size))) {
        session->parser = parser;
        session->sides[0].skip = session->sides[1].skip = 0;
    } else {
        feeding_release(session);
    }
}

/* Its peer may still show a protocol, and to that parser all that this side said is lost. */
static void give_up_side(struct session *session, struct session_side *side)
{
    session->service = session->suspect->header.service = WEIR_SERVICE_FAILED;
    growing_free(session, &side->opening);
    side->skip = SKIP_THE_REST;
    side->next = side->start;
}

static struct opening opening_of(const struct session *session, unsigned sender, struct bytes bytes)
{
    const struct suspect *suspect = session->suspect;
    unsigned direction = sender ^ session->reversed;
    bool from_client = direction_of(&suspect->header) == session->reversed;

    return (struct opening){
        .bytes = bytes,
        .direction = direction,
        .is_datagram = session_is_datagram(session),
        .client_port = (from_client ? suspect->source : suspect->destination).port,
        .server_port = (from_client ? suspect->destination : suspect->source).port,
    };
}

struct bytes feeding_detect(struct session *session, unsigned sender, struct bytes bytes)
{
    struct session_side *side = &session->sides[sender];
    struct session_side *peer = &session->sides[!sender];
    struct bytes first = bytes;

    if (session->service > WEIR_SERVICE_FAILED || side->skip == SKIP_THE_REST || bytes.length == 0)
        return bytes;
    if (side->opening.length > 0) {
        growing_append(session, &side->opening, bytes);
        first = growing_bytes(&side->opening);
        bytes.length = 0;
    } else if (peer->opening.length == 0) {
        session->first_sender = sender;
    }

    const struct parser *parser = NULL;
    enum detection answer = side->is_rejected
                                ? DETECTED_NOT
                                : detect_protocol(opening_of(session, sender, first), &parser);
    if (parser) {
        session->reversed ^= answer == DETECTED_REVERSED;
        decide(session, parser->service, parser);
        return bytes;
    }

    if (session_is_datagram(session)) {
        if (answer == DETECTED_NOT)
            decide(session, WEIR_SERVICE_FAILED, NULL);
        return (struct bytes){0};
    }
    side->is_rejected = answer == DETECTED_NOT;
    if (side->is_rejected && peer->is_rejected)
        decide(session, WEIR_SERVICE_FAILED, NULL);
    else if (side->is_rejected && first.length > LONGEST_WAIT)
        give_up_side(session, side);
    else
        growing_append(session, &side->opening, bytes);
    return (struct bytes){0};
}

/* Returns how many of a sender's next bytes the parser asked not to get. */
static uint32_t use_skip(struct session_side *side, uint32_t count)
{
    count = RTE_MIN(side->skip, count);
    if (side->skip != SKIP_THE_REST)
        side->skip -= count;
    return count;
}

/* Returns the bytes that belong to the next protocol, if the parser has found one to follow. */
static struct bytes feed_parser(struct session *session, unsigned sender, struct bytes bytes)
{
    if (!session->parser || bytes.length == 0)
        return session->service == WEIR_SERVICE_UNKNOWN ? bytes : (struct bytes){0};
    bytes = bytes_after(bytes, use_skip(&session->sides[sender], bytes.length));
    if (bytes.length > 0)
        session->parser->feed(session, session->state, sender ^ session->reversed, bytes);
    if (!session->is_upgrading)
        return (struct bytes){0};

    release_parser(session);
    session->is_upgrading = false;
    session->service = WEIR_SERVICE_UNKNOWN;
    for (unsigned i = 0; i < 2; i++) {
        session->sides[i].is_rejected = false;
        session->sides[i].skip = 0;
    }
    return session->unread;
}

static void feed_through_upgrades(struct session *session, unsigned sender, struct bytes bytes)
{
    while (bytes.length > 0) {
        uint32_t before = bytes.length;

        bytes = feed_parser(session, sender, feeding_detect(session, sender, bytes));
        /* A parser that upgrades without reading anything would be detected again for ever. */
        if (bytes.length == before)
            decide(session, WEIR_SERVICE_FAILED, NULL);
    }
}

static void feed_openings(struct session *session)
{
    struct growing kept[2];
    unsigned first = session->first_sender;

    for (unsigned sender = 0; sender < 2; sender++) {
        kept[sender] = session->sides[sender].opening;
        session->sides[sender].opening = (struct growing){0};
    }
    feed_through_upgrades(session, first, growing_bytes(&kept[first]));
    feed_through_upgrades(session, !first, growing_bytes(&kept[!first]));
    growing_free(session, &kept[0]);
    growing_free(session, &kept[1]);
}

void feeding_bytes(struct session *session, unsigned sender, struct bytes bytes)
{
    if (session->parser && (session->sides[0].opening.length || session->sides[1].opening.length))
        feed_openings(session);
    feed_through_upgrades(session, sender, bytes);
}

void feeding_pass_over(struct session *session, unsigned sender, uint32_t count)
{
    struct session_side *side = &session->sides[sender];
    const struct parser *parser = session->parser;

    count -= use_skip(side, count);
    if (count == 0)
        return;
    if (!parser) {
        /* What follows a loss may well begin a message. */
        growing_free(session, &side->opening);
        side->is_rejected = false;
    } else if (parser->gap) {
        parser->gap(session, session->state, sender ^ session->reversed, count);
    } else {
        side->skip = SKIP_THE_REST;
    }
}

void feeding_end(struct session *session, unsigned sender)
{
    struct session_side *side = &session->sides[sender];

    if (!side->has_ended && session->parser && session->parser->end)
        session->parser->end(session, session->state, sender ^ session->reversed);
    side->has_ended = true;
}
