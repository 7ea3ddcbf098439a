/* No rule here reads a body, so a scan ends only for the reasons that these tests give it. */
#include <stdlib.h>

#include "tests/microc/rig.h"

#define HEAD 100u
#define PIECE 1000u
#define BODY (10 * PIECE)

static struct connection c;

static struct packet answer(struct packet suspect, bool asks)
{
    suspect.message.service = WEIR_SERVICE_HTTP;
    suspect.message.steer = WEIR_STEER_FOLLOW_CLIENT | WEIR_STEER_FOLLOW_SERVER;
    suspect.message.scan = asks ? WEIR_SCAN_SERVER : WEIR_SCAN_NONE;
    WEIR_SCAN_FROM(&suspect.message) = c.start[SERVER] + HEAD;
    suspect.message.server_wanted_from = c.start[SERVER] + HEAD + BODY;
    return give_verdict(suspect);
}

static struct packet send_piece(uint32_t number)
{
    return send_filler(&c, SERVER, HEAD + number * PIECE, PIECE);
}

/* The NIC holds the first pieces of a body. */
static void begin(enum mode mode, uint32_t blocks, uint32_t pieces)
{
    start_engine(mode, 64, blocks);
    c = connect_from(1000, 0xfffffff0u);
    answer(send_text(&c, CLIENT, 0, "SSH-"), false);
    answer(send_filler(&c, SERVER, 0, HEAD), true);
    for (uint32_t number = 0; number < pieces; number++)
        CHECK(!is_suspect(send_piece(number)));
}

static bool brings_pieces(struct packet suspect, uint32_t pieces)
{
    struct weir_host *message = &suspect.message;
    uint32_t missing;

    if (!is_suspect(suspect) || message->scan != WEIR_SCAN_HELD ||
        WEIR_HELD_FROM(message) != c.start[SERVER] + HEAD ||
        WEIR_HELD_TO(message) != WEIR_HELD_FROM(message) + pieces * PIECE)
        return false;
    message->window_from = message->new_from = WEIR_HELD_FROM(message);
    message->window_to = WEIR_HELD_TO(message);
    free(fetch_window(&suspect, &missing));
    return missing == 0;
}

TEST(a_quiet_body_is_reported_with_the_next_message)
{
    begin(TAP, 256, 10);
    CHECK(engine.blocks_reserved == 0 && engine.blocks_held < 8);
    struct packet next = send_piece(10);
    CHECK(is_suspect(next) && next.message.scan == WEIR_SCAN_QUIET);
    answer(next, false);
}

TEST(new_rules_get_the_whole_body)
{
    begin(INLINE, 256, 6);
    reload(OTHER_RULES, NO_CLASSIFIERS);
    CHECK(brings_pieces(send_piece(6), 6));
}

TEST(held_bytes_outlast_the_verdict_of_an_earlier_suspect)
{
    begin(TAP, 256, 6);
    struct packet raw = send_text(&c, SERVER, HEAD + 6 * PIECE, ATTACK);
    CHECK(is_suspect(raw) && !(raw.message.views & WEIR_VIEW_PROTOCOL));
    struct packet next = send_filler(&c, SERVER, HEAD + 6 * PIECE + sizeof ATTACK - 1, PIECE);
    answer(raw, true);

    WEIR_HELD_TO(&next.message) -= sizeof ATTACK - 1;
    CHECK(brings_pieces(next, 6));
    answer(next, true);
    CHECK(engine.blocks_held < 8);
}

TEST(a_scan_that_the_host_ends_is_handed_back_at_once)
{
    begin(INLINE, 256, 6);
    struct packet again = answer(send_text(&c, CLIENT, 4, "more"), false);
    CHECK(again.message.facts & WEIR_FACT_PEER_STREAM && brings_pieces(again, 6));
    CHECK(is_forwarded(answer(again, false)));
    CHECK(engine.blocks_reserved == 0);
}

TEST(held_bytes_wait_for_a_host_that_is_overloaded)
{
    begin(INLINE, 256, 9);
    settings.host_state = WEIR_HOST_OVERLOADED;
    reload(OTHER_RULES, NO_CLASSIFIERS);
    CHECK(!is_forwarded(send_piece(9)));
    settings.host_state = WEIR_HOST_UP;
    CHECK(brings_pieces(send_piece(9), 9));
}

TEST(a_slow_body_keeps_its_parser_alive)
{
    begin(TAP, 256, 3);
    clock_seconds += 60;
    struct packet late = send_piece(3);
    CHECK(brings_pieces(late, 3));
    answer(late, true);
    CHECK(!is_suspect(send_piece(4)));
}

TEST(a_small_store_holds_no_body)
{
    begin(TAP, 64, 0);
    CHECK(is_suspect(send_piece(0)) && COUNTED(SCANS) == 0);
}

TEST(a_body_spills_over_when_the_store_runs_short)
{
    begin(TAP, 256, 4);
    engine.blocks_held += 228;
    struct packet next = send_piece(4);
    engine.blocks_held -= 228;
    CHECK(brings_pieces(next, 4));
}

TEST(a_silent_body_outlasts_a_crowd_that_exhausts_the_store)
{
    for (enum mode mode = TAP; mode <= INLINE; mode++) {
        begin(mode, 100, 4);
        for (uint16_t port = 2000; port < 2100; port++) {
            struct connection other = connect_from(port, 1);

            clock_seconds++;
            send_filler(&other, CLIENT, 0, 2 * PIECE);
        }
        CHECK(COUNTED(STREAMS_GAVE_WAY) > 50 && !COUNTED(NOT_STORED));
        CHECK(brings_pieces(send_piece(4), 4));
    }
}

TEST(a_body_is_handed_over_before_early_bytes_make_its_flow_heavy)
{
    uint32_t number = 5;
    struct packet early;

    begin(TAP, 256, 4);
    while (!is_suspect(early = send_piece(number)))
        CHECK(++number < 30);
    CHECK(!engine.heaviest_flow && brings_pieces(early, 4));
    answer(early, true);
    CHECK(!is_suspect(send_piece(number + 1)));
}
