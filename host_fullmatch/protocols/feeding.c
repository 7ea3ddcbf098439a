#include "host_fullmatch/protocols/feeding.h"

#include <rte_common.h>

#include "host_fullmatch/protocols/detection.h"
#include "host_fullmatch/protocols/doubt.h"
#include "host_fullmatch/protocols/http/http.h"
#include "host_fullmatch/transactions.h"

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
    bool is_wanted = session_inspects(session, service);

    session->is_unwanted = parser && parser->feed && !is_wanted;
    session->service = session->suspect->header.service = service;
    if (parser && parser->feed && is_wanted &&
        (session->state = session_allocate(session, parser->state_size))) {
        session->parser = parser;
        session->sides[0].skip = session->sides[1].skip = 0;
    } else {
        feeding_release(session);
    }
}

void feeding_adopt(struct session *session, uint32_t service)
{
    decide(session, service, parser_of(service));
}

static bool is_midstream(const struct session *session)
{
    return !suspect_is(session->suspect, WEIR_FACT_HANDSHAKE);
}

/* Has the parser look for the start of a sender's next message. */
static void lose_place(struct session *session, unsigned sender)
{
    if (session->parser == &http_parser)
        http_parser.gap(session, session->state, sender ^ session->reversed, 1);
}

/* Whether the client's word for the protocol could as well be an HTTP method. */
static bool is_doubtful(const struct session *session, unsigned sender, uint32_t service)
{
    return (service == WEIR_SERVICE_SSH || service == WEIR_SERVICE_SMTP ||
            service == WEIR_SERVICE_FTP) &&
           sender == 0 && !session->reversed && !session->sides[1].has_begun &&
           session_inspects(session, WEIR_SERVICE_HTTP);
}

static void accept_protocol(struct session *session, unsigned sender, const struct parser *parser,
                            enum detection answer)
{
    /* A client that made the handshake stays the client, whatever it says. */
    if (answer == DETECTED_REVERSED &&
        !(parser == &http_parser && sender == 0 && !session->reversed && !is_midstream(session)))
        session->reversed ^= 1;
    decide(session, parser->service, parser);
    /* What the peer has said may be the end of a body. */
    if (is_midstream(session))
        lose_place(session, !sender);
}

/* Inline, the server's answer would show HTTP too late: by then the request has reached it. */
static void look_for_request(struct session *session, uint32_t first_new)
{
    struct bytes said = growing_bytes(&session->sides[0].opening);

    if (!suspect_is(session->suspect, WEIR_FACT_ENFORCED) || session->reversed ||
        session->sides[1].has_begun || !session_inspects(session, WEIR_SERVICE_HTTP) ||
        said.length <= first_new ||
        !http_find_request(said, first_new, is_midstream(session), &session->request_at))
        return;
    doubt_open(session, said);
    decide(session, WEIR_SERVICE_HTTP, &http_parser);
    if (is_midstream(session)) {
        session->request_at = 0;
        lose_place(session, 0);
        lose_place(session, 1);
    }
}

bool feeding_detect_again(struct session *session, unsigned sender, struct bytes bytes,
                          uint32_t passed_over)
{
    struct doubt *doubt = &session->doubt;
    const struct parser *parser =
        doubt_review(session, sender, bytes, passed_over, &session->request_at);

    if (!parser)
        return false;
    feeding_release(session);
    for (unsigned i = 0; i < 2; i++)
        growing_append(session, &session->sides[i].opening, growing_bytes(&doubt->said[i]));
    session->first_sender = 0;
    session->is_encrypted = false;
    if (doubt->is_cut)
        session->sides[0].next = session->sides[0].start + doubt->said[0].length;
    if (sender == 1)
        doubt_close(session);
    decide(session, parser->service, parser);
    return true;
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
    uint32_t first_new = side->is_rejected ? side->opening.length : 0;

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
        if (answer == DETECTED && is_doubtful(session, sender, parser->service))
            doubt_open(session, first);
        accept_protocol(session, sender, parser, answer);
        return bytes;
    }

    if (session_is_datagram(session)) {
        if (answer == DETECTED_NOT)
            decide(session, WEIR_SERVICE_FAILED, NULL);
        return (struct bytes){0};
    }
    side->is_rejected = answer == DETECTED_NOT;
    if (side->is_rejected && peer->is_rejected) {
        decide(session, WEIR_SERVICE_FAILED, NULL);
        return (struct bytes){0};
    }
    growing_append(session, &side->opening, bytes);
    if (side->is_rejected && sender == 0)
        look_for_request(session, first_new);
    if (side->is_rejected && !session->parser && first.length > WEIR_LONGEST_WAIT)
        give_up_side(session, side);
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
    session->sides[sender].is_flushed = false;
    if (bytes.length > 0)
        session->parser->feed(session, session->state, sender ^ session->reversed, bytes);
    if (!session->is_upgrading)
        return (struct bytes){0};

    release_parser(session);
    doubt_close(session);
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
    struct bytes rest = growing_bytes(&kept[first]);
    if (first == 0 && session->request_at > 0 && session->request_at < rest.length) {
        rest = bytes_after(rest, session->request_at);
        feed_through_upgrades(session, 0, (struct bytes){kept[0].data, session->request_at});
        lose_place(session, 0);
    }
    feed_through_upgrades(session, first, rest);
    session->request_at = 0;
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

    if (!side->has_ended && !side->is_flushed && session->parser && session->parser->end)
        session->parser->end(session, session->state, sender ^ session->reversed);
    side->has_ended = true;
}

void feeding_reset(struct session *session)
{
    /* Only once, or a RST after every byte would take quadratic time. */
    if (session->has_met_reset || !session->parser || !session->parser->reset)
        return;
    session->has_met_reset = true;
    for (unsigned direction = 0; direction < 2; direction++) {
        struct session_side *side = &session->sides[direction ^ session->reversed];

        if (!side->has_ended)
            session->parser->reset(session, session->state, direction);
        side->is_flushed = true;
    }
}
