#include <rte_common.h>
#include <rte_tcp.h>
#include <stdlib.h>

#include "host_fullmatch/protocols/detection.h"
#include "host_fullmatch/protocols/doubt.h"
#include "host_fullmatch/protocols/feeding.h"
#include "host_fullmatch/protocols/scanning.h"
#include "host_fullmatch/transactions.h"
#include "p4src/constants.h"

/* As long as the NIC keeps an idle stream. */
#define IDLE_NANOSECONDS (600 * NANOSECONDS)
#define MOST_TIMEOUTS_IN_A_TICK 4096

void sessions_open(struct sessions *all, struct inspector *inspector, struct counters *counters)
{
    *all = (struct sessions){.inspector = inspector, .counters = counters};
    TAILQ_INIT(&all->by_age);
    for (unsigned i = 0; i < WEIGHT_CLASSES; i++)
        TAILQ_INIT(&all->classes[i].by_age);
}

struct session *session_open(struct sessions *all)
{
    struct session *session = calloc(1, sizeof *session);

    if (session) {
        session->all = all;
        TAILQ_INSERT_TAIL(&all->by_age, session, by_age);
    }
    return session;
}

static void retire(struct session *session)
{
    feeding_release(session);
    doubt_close(session);
    crowding_remove(session);
    session->is_finished = true;
    TAILQ_REMOVE(&session->all->by_age, session, by_age);
}

/* Ends the session between two suspects. */
static void finish(struct session *session)
{
    if (session->is_finished)
        return;
    session->suspect = &session->last;
    if (session->parser) {
        inspector_begin(session->all->inspector, session->suspect, (struct window){0});
        feeding_end(session, session->reversed);
        feeding_end(session, !session->reversed);
        inspector_finish(session->all->inspector);
    }
    retire(session);
}

void sessions_finish(struct sessions *all)
{
    while (!TAILQ_EMPTY(&all->by_age))
        finish(TAILQ_FIRST(&all->by_age));
}

void sessions_tick(struct sessions *all, uint64_t nanoseconds)
{
    for (uint32_t left = MOST_TIMEOUTS_IN_A_TICK; left > 0; left--) {
        struct session *oldest = TAILQ_FIRST(&all->by_age);

        if (!oldest || oldest->last.stamp.nanoseconds + IDLE_NANOSECONDS > nanoseconds)
            return;
        finish(oldest);
        oldest->has_timed_out = true;
        all->counters->parsers_timed_out++;
    }
}

void session_close(struct session *session)
{
    if (session)
        finish(session);
    free(session);
}

static void make_room(struct session *session)
{
    struct sessions *all = session->all;

    TAILQ_REMOVE(&all->by_age, session, by_age);
    TAILQ_INSERT_TAIL(&all->by_age, session, by_age);
    crowding_weigh(session);
    for (struct session *oldest; (oldest = crowding_choose(all)) && oldest != session;) {
        finish(oldest);
        oldest->is_starved = true;
        all->counters->parsers_starved++;
    }
}

/* The bytes of a window that the side has not taken yet, and how many before them it never will. */
static struct bytes unseen_bytes(struct session *session, const struct weir_host *header,
                                 struct window window, uint32_t *passed_over)
{
    struct session_side *side = &session->sides[direction_of(header)];
    uint32_t first = header->window_to - window.length;

    if (!side->has_begun) {
        side->has_begun = true;
        side->next = side->start = header->stream_start;
        if (session->skips_old_turns &&
            header->turn_0 - first <= RTE_MIN(header->new_from - first, window.length)) {
            window.bytes += header->turn_0 - first;
            window.length -= header->turn_0 - first;
            first = header->turn_0;
        }
    }
    if ((int32_t)(first - side->next) > 0) {
        *passed_over = first - side->next;
        side->next = first;
    }
    uint32_t seen = RTE_MIN(side->next - first, window.length);
    side->next += window.length - seen;
    return (struct bytes){window.bytes + seen, window.length - seen};
}

/* The NIC found an earlier start for a stream that it picked up midstream. */
static bool starts_over(const struct session_side *side, const struct weir_host *header)
{
    return side->has_begun && header->stream_start != side->start &&
           header->new_from == header->stream_start;
}

static void start_over(struct session *session)
{
    struct session fresh = {.all = session->all};

    finish(session);
    *session = fresh;
    TAILQ_INSERT_TAIL(&session->all->by_age, session, by_age);
}

static bool is_reset(const struct suspect *suspect)
{
    const uint8_t *tcp = suspect_transport(suspect, sizeof(struct rte_tcp_hdr));

    return tcp && suspect->header.protocol == WEIR_PROTOCOL_TCP &&
           tcp[offsetof(struct rte_tcp_hdr, tcp_flags)] & RTE_TCP_RST_FLAG;
}

/* The session is new but its flow is not: the host was restarted, or an earlier session has ended.
 */
static void resume(struct session *session, struct suspect *suspect, uint32_t service)
{
    session->suspect = suspect;
    session->all->counters->parsers_resumed++;
    feeding_adopt(session, service);
}

/* After a pause, or when new rules want what the old ones did not. */
static void revive(struct session *session, struct suspect *suspect)
{
    struct session before = *session;

    start_over(session);
    session->reversed = before.reversed;
    session->skips_old_turns = !before.is_unwanted;
    if (before.service > WEIR_SERVICE_FAILED)
        resume(session, suspect, before.service);
}

static void prepare(struct session *session, struct suspect *suspect, struct window window)
{
    const struct weir_host *header = &suspect->header;

    inspector_select(session->all->inspector, header->generation);
    if (window.length > 0 && starts_over(&session->sides[direction_of(header)], header)) {
        start_over(session);
    } else if (session->is_finished) {
        if (session->has_timed_out ||
            (session->is_unwanted && session_inspects(session, session->service)))
            revive(session, suspect);
    } else if (!session->suspect && header->service > WEIR_SERVICE_FAILED) {
        session->skips_old_turns = true;
        /* Without a handshake only detection can tell the roles. */
        if (suspect_is(suspect, WEIR_FACT_HANDSHAKE))
            resume(session, suspect, header->service);
    }
}

/* The filter's "no" holds only for the protocol that the NIC knew, or for any if it knew none. */
static void overrule_filter(struct suspect *suspect, uint32_t filtered_as)
{
    /* Bytes that are owed bring the stream's view, whatever the filter said. */
    if ((suspect->views & ~WEIR_VIEW_STREAM) == WEIR_VIEW_PROTOCOL &&
        filtered_as != WEIR_SERVICE_UNKNOWN && filtered_as != suspect->header.service)
        suspect->views |= suspect_raw_views(suspect);
}

static void parse(struct session *session, struct suspect *suspect, struct window window,
                  uint32_t filtered_as)
{
    const struct weir_host *header = &suspect->header;
    unsigned sender = direction_of(header);
    struct bytes bytes = {0};
    uint32_t passed_over = 0;

    make_room(session);
    inspector_select(session->all->inspector, header->generation);
    session->suspect = suspect;
    scanning_take_report(session, header);
    if (session_is_datagram(session))
        bytes = (struct bytes){suspect->frame + header->payload_offset, header->payload_length};
    else if (window.length > 0)
        bytes = unseen_bytes(session, header, window, &passed_over);

    /* Raw rules come before the parser's, but after detection. */
    if (session->doubt.is_open) {
        if (bytes.length > 0 && feeding_detect_again(session, sender, bytes, passed_over))
            bytes.length = passed_over = 0;
    } else if (!session->parser) {
        feeding_pass_over(session, sender, passed_over);
        bytes = feeding_detect(session, sender, bytes);
        passed_over = 0;
        /* Its first line may be whole already. */
        if (session->doubt.is_open && feeding_detect_again(session, sender, (struct bytes){0}, 0))
            bytes.length = 0;
    }
    overrule_filter(suspect, filtered_as);
    inspector_begin(session->all->inspector, suspect, window);
    feeding_pass_over(session, sender, passed_over);
    feeding_bytes(session, sender, bytes);
    if (suspect_is(suspect, WEIR_FACT_STREAM_END))
        feeding_end(session, sender);
    if (is_reset(suspect))
        feeding_reset(session);
    inspector_finish(session->all->inspector);

    crowding_weigh(session);
    session->last = *suspect;
    session->last.frame = NULL;
    session->last.frame_length = session->last.header.payload_length = 0;
    session->last.views = WEIR_VIEW_PROTOCOL;
}

static bool wants_more(const struct session *session, unsigned sender)
{
    return session->sides[sender].skip != SKIP_THE_REST || doubt_awaits(&session->doubt, sender);
}

/* On a tap a FIN may be forged, so an ended side is still fed until the other has ended too. */
static bool is_over(const struct session *session)
{
    const struct session_side *sides = session->sides;

    return (sides[0].has_ended && sides[1].has_ended) ||
           (!wants_more(session, 0) && !wants_more(session, 1));
}

void session_take(struct session *session, struct suspect *suspect, struct window window)
{
    bool is_followed = suspect->views & WEIR_VIEW_PROTOCOL;
    uint32_t filtered_as = suspect->header.service;
    uint64_t matches = session->all->counters->matches;

    if (is_followed)
        prepare(session, suspect, window);
    suspect->session = session;
    suspect->header.service = session->service;
    if (is_followed && !session->is_finished) {
        parse(session, suspect, window, filtered_as);
        if (is_over(session))
            finish(session);
    } else {
        overrule_filter(suspect, filtered_as);
        inspector_begin(session->all->inspector, suspect, window);
        inspector_finish(session->all->inspector);
    }
    if (suspect_is(suspect, WEIR_FACT_HAS_STREAM))
        scanning_review(session, suspect, session->all->counters->matches != matches);
    suspect->header.failed |= is_followed && session->is_starved;
}

static uint32_t steer_side(const struct session *session, unsigned sender, uint32_t follow,
                           uint32_t skip, uint32_t *wanted_from)
{
    const struct session_side *side = &session->sides[sender];

    if (!wants_more(session, sender))
        return 0;
    if (!side->skip || !side->has_begun || doubt_awaits(&session->doubt, sender))
        return follow;
    *wanted_from = side->next + RTE_MIN(side->skip, LONGEST_SKIP);
    return follow | skip;
}

void session_steer(const struct session *session, struct weir_host *verdict)
{
    verdict->service = session->service;
    verdict->steer |= steer_side(session, 0, WEIR_STEER_FOLLOW_CLIENT, WEIR_STEER_SKIP_CLIENT,
                                 &verdict->client_wanted_from) |
                      steer_side(session, 1, WEIR_STEER_FOLLOW_SERVER, WEIR_STEER_SKIP_SERVER,
                                 &verdict->server_wanted_from) |
                      (session->is_encrypted ? WEIR_STEER_ENCRYPTED : 0);
    scanning_steer(session, verdict);
}

void session_describe(struct session *session, struct transaction *transaction, json_t *event)
{
    const char *name = service_name(session->service);

    if (name)
        json_object_set_new(event, "app_proto", json_string(name));
    if (session->parser && session->parser->describe)
        session->parser->describe(session->state, transaction, event);
}
