#include <stdlib.h>
#include <string.h>

#include "microc/store.h"
#include "tests/microc/rig.h"

static struct connection begin(enum mode mode)
{
    start_engine(mode, 4, 8192);
    return connect_from(1000, 0xfffffffau);
}

TEST(random_segments_come_out_once_and_in_order)
{
    enum {
        LENGTH = 12000
    };
    static uint8_t stream[LENGTH];

    for (int round = 0; round < 24; round++) {
        struct connection c = begin(round % 2 ? INLINE : TAP);
        uint32_t longest = round % 3 ? 3000 : 40;
        uint32_t edge = 0;

        engine.config.send_everything = 1;
        for (uint32_t i = 0; i < LENGTH; i++)
            stream[i] = random_below(256);
        while (edge < LENGTH) {
            uint32_t at = edge + random_below(3 * longest);
            uint32_t length = 1 + random_below(longest);

            at = at < longest ? 0 : WEIR_MIN(at - longest, LENGTH - 1);
            struct packet p =
                send_bytes(&c, CLIENT, at, stream + at, WEIR_MIN(length, LENGTH - at));
            if (p.message.views & WEIR_VIEW_STREAM) {
                uint32_t from = p.message.window_from - c.start[CLIENT];
                uint32_t missing;
                uint8_t *window = fetch_window(&p, &missing);

                CHECK(p.message.new_from - c.start[CLIENT] == edge);
                CHECK(edge - from == WEIR_MIN(edge, WEIR_WINDOW_BYTES));
                edge = p.message.window_to - c.start[CLIENT];
                CHECK(!missing && !memcmp(window, stream + from, edge - from));
                free(window);
            }
            CHECK(is_forwarded(give_verdict(p)));
        }
        CHECK(COUNTED(EARLY_SEGMENTS) && !COUNTED(CONTRADICTIONS));
    }
}

/* Its bytes tell its place, so one in the wrong block is a contradiction. */
static struct packet send_place(const struct connection *c, uint32_t place, uint32_t salt)
{
    uint32_t word = place + salt;

    return send_bytes(c, CLIENT, place * WEIR_BLOCK_BYTES + 5, &word, sizeof word);
}

TEST(early_segments_in_any_order_are_found_again_as_the_stream_moves_on)
{
    enum {
        AHEAD = WEIR_STORE_SPAN / WEIR_BLOCK_BYTES - 8,
        PLACES = 3 * AHEAD
    };
    static bool was_sent[PLACES];

    for (uint32_t stride = 1; stride < 1000; stride *= 7) {
        struct connection c = begin(TAP);
        uint32_t first = 1, last = 0, contradictions = 0;

        memset(was_sent, 0, sizeof was_sent);
        while (first + AHEAD < PLACES) {
            for (uint32_t i = 0; i < 1 + 1500 / stride; i++) {
                uint32_t place = first + random_below(AHEAD);

                contradictions += was_sent[place];
                send_place(&c, place, was_sent[place]);
                send_place(&c, place, 0);
                CHECK(COUNTED(CONTRADICTIONS) == contradictions && !COUNTED(NOT_STORED));
                was_sent[place] = true;
                last = place > last ? place : last;
            }
            /* The receiver has all up to a segment that was seen, so the holes are given up. */
            first += random_below(600);
            for (first = WEIR_MIN(first, last); !was_sent[first];)
                first++;
            acknowledge(&c, SERVER, 0, first * WEIR_BLOCK_BYTES + 9, 0);
            acknowledge(&c, CLIENT, first * WEIR_BLOCK_BYTES + 9, 0, 0);
            first++;
        }
        CHECK(COUNTED(GAPS_SKIPPED));
    }
}

TEST(a_block_in_a_long_list_is_found_without_the_blocks_before_it)
{
    struct connection c = begin(TAP);

    for (uint32_t i = 0; i < 1000; i++)
        send_place(&c, 1 + i * 387 % 1000, 0);

    /* No walk from the front gets past this. */
    const struct weir_side *side = &engine.config.flows[1].sides[engine.config.flows[1].client];
    struct weir_block *first = engine.config.blocks + side->first_block;
    uint32_t second = first->next;
    first->next = 0;
    for (uint32_t place = 3; place <= 1000; place++)
        send_place(&c, place, 1);
    first->next = second;
    CHECK(COUNTED(CONTRADICTIONS) == 998 && side->block_count == 1000);
}

TEST(a_block_is_found_though_the_pool_had_none_left_for_its_index)
{
    struct connection c = begin(TAP);
    const uint32_t count = WEIR_ORDERLY_BLOCKS + 3, pool = engine.config.block_count;

    for (uint32_t place = count; place > 3; place--)
        send_place(&c, place * 100, 0);
    /* Block 0, those that are held, and one more. */
    engine.config.block_count = WEIR_ORDERLY_BLOCKS + 2;
    send_place(&c, 300, 0);
    CHECK(engine.blocks_held == WEIR_ORDERLY_BLOCKS + 1);
    engine.config.block_count = pool;
    send_place(&c, 200, 0);
    send_place(&c, 100, 0);
    CHECK(engine.blocks_held == count + 1);

    for (uint32_t place = 1; place <= count; place++)
        send_place(&c, place * 100, 1);
    CHECK(COUNTED(CONTRADICTIONS) == count && !COUNTED(NOT_STORED));

    acknowledge(&c, SERVER, 0, count * 100 * WEIR_BLOCK_BYTES + 9, 0);
    for (uint32_t place = 1; place <= count; place++)
        acknowledge(&c, CLIENT, count * 100 * WEIR_BLOCK_BYTES + 9, 0, 0);
    CHECK(engine.blocks_held <= 2);
}

TEST(the_segment_that_fills_a_gap_carries_the_verdict_and_it_sticks)
{
    struct connection c = begin(INLINE);

    CHECK(is_forwarded(send_text(&c, CLIENT, 7, "vixen")));
    CHECK(is_forwarded(send_text(&c, CLIENT, 3, "rtz-")));
    CHECK(settle(send_text(&c, CLIENT, 0, "qua")).result.match_id == ATTACK_SID);

    struct packet again = send_text(&c, CLIENT, 0, "q");
    CHECK(!is_forwarded(again) && again.result.flow_match_id == ATTACK_SID);
    CHECK(!is_forwarded(send_text(&c, SERVER, 0, "reply")));
}

TEST(the_first_bytes_win_an_overlap)
{
    struct connection c = begin(TAP);

    send_text(&c, CLIENT, 7, "vixen");
    CHECK(settle(send_text(&c, CLIENT, 0, "quartz-kitten")).result.match_id == ATTACK_SID);
    CHECK(COUNTED(CONTRADICTIONS) == 1);
}

TEST(inline_a_contradiction_is_dropped_until_the_bytes_are_acknowledged)
{
    struct connection c = begin(INLINE);

    CHECK(is_forwarded(send_text(&c, CLIENT, -1, "k")));
    for (uint32_t at = 0; at < 50000; at += 1000)
        send_filler(&c, CLIENT, at, 1000);
    acknowledge(&c, SERVER, 0, 10, 0);
    send_filler(&c, CLIENT, 50000, 1);
    CHECK(!is_forwarded(send_text(&c, CLIENT, 10, "x")));
    CHECK(is_forwarded(send_text(&c, CLIENT, 10, ".")));

    acknowledge(&c, SERVER, 0, 50001, 0);
    CHECK(is_forwarded(send_text(&c, CLIENT, 50000, "k")));
    CHECK(engine.blocks_held <= 4);
}

TEST(inline_an_ack_of_bytes_never_forwarded_is_not_believed)
{
    struct connection c = begin(INLINE);

    acknowledge(&c, SERVER, 0, 5000, 0);
    send_text(&c, CLIENT, 0, "first");
    CHECK(!is_forwarded(send_text(&c, CLIENT, 0, "other")));
}

TEST(a_bad_checksum_changes_nothing)
{
    for (enum mode mode = TAP; mode <= INLINE; mode++) {
        struct connection c = begin(mode);
        struct packet decoy = segment(&c, CLIENT, 7, WEIR_TCP_ACK);

        send_text(&c, CLIENT, 0, "quartz-");
        decoy.bad_checksum = true;
        CHECK(is_forwarded(run_packet(decoy, "kitty", 5)) == (mode == TAP));
        CHECK(settle(send_text(&c, CLIENT, 7, "vixen")).result.match_id == ATTACK_SID);
    }
}

TEST(inline_what_cannot_be_stored_is_not_forwarded)
{
    struct connection c = begin(INLINE);

    CHECK(is_forwarded(send_text(&c, CLIENT, WEIR_STORE_SPAN - 1, "x")));
    CHECK(!is_forwarded(send_text(&c, CLIENT, WEIR_STORE_SPAN, "x")));
    CHECK(COUNTED(NOT_STORED) == 1);
}

TEST(an_ack_skips_each_gap_that_it_covers)
{
    struct connection c = begin(TAP);

    send_text(&c, CLIENT, 100, "jinx-");
    send_text(&c, CLIENT, 105, "kiwi");
    send_text(&c, CLIENT, 5000, "quartz-");
    send_text(&c, CLIENT, 5007, "vixen");
    CHECK(!is_suspect(acknowledge(&c, SERVER, 0, 99, 0)));

    struct packet ack = acknowledge(&c, SERVER, 0, 5012, 0);
    CHECK(is_suspect(ack) && ack.message.cause == 2 && ack.message.views == WEIR_VIEW_STREAM);
    CHECK(ack.message.facts & WEIR_FACT_PEER_STREAM && ack.message.facts & WEIR_FACT_TO_SERVER);
    CHECK(ack.message.window_from == c.start[CLIENT] + 100);
    CHECK(settle(ack).result.match_id == ATTACK_SID && COUNTED(GAPS_SKIPPED) == 2);
}

TEST(a_tap_that_never_hears_the_receiver_gives_a_hole_up)
{
    struct connection c = {1000, {1, 9000}};

    start_engine(TAP, 4, 64);
    run_packet(segment(&c, CLIENT, -1, WEIR_TCP_SYN), "", 0);
    send_text(&c, CLIENT, 10, "quartz-");
    send_text(&c, CLIENT, 17, "vixen");
    CHECK(settle(send_text(&c, CLIENT, WEIR_STORE_SPAN / 2, "x")).result.match_id == ATTACK_SID);
}

TEST(a_stream_is_followed_past_four_gigabytes)
{
    struct connection c = begin(TAP);
    uint32_t at = 0;

    for (int lap = 0; lap < 80; lap++) {
        at += 0x08000000;
        acknowledge(&c, SERVER, 0, at, 0);
        CHECK(!is_suspect(send_text(&c, CLIENT, at, ".")));
        CHECK(!is_suspect(send_text(&c, CLIENT, at + 1, "..\xf1\xf2quartz-")));
        struct packet p = send_text(&c, CLIENT, at + 12, "vixen");
        CHECK(is_suspect(p) && p.message.client_size > 0x08000000);
        give_verdict(p);
    }
}

TEST(a_midstream_flow_goes_back_for_an_earlier_segment)
{
    struct connection c = {1000, {5, 7}};

    start_engine(INLINE, 4, 64);
    CHECK(is_forwarded(send_text(&c, CLIENT, 7, "vixen")));
    CHECK(is_forwarded(send_text(&c, CLIENT, 0, "qua")));
    CHECK(settle(send_text(&c, CLIENT, 3, "rtz-")).result.match_id == ATTACK_SID);
}

TEST(a_tap_sees_a_midstream_flow_packet_by_packet)
{
    struct connection c = {1000, {5, 7}};

    start_engine(TAP, 4, 64);
    send_text(&c, CLIENT, 0, "quartz-");
    CHECK(!is_suspect(send_text(&c, CLIENT, 7, "vixen")));
    struct packet whole = send_text(&c, CLIENT, 12, ATTACK);
    CHECK(is_suspect(whole) && whole.message.views & WEIR_VIEW_LONE);
    CHECK(whole.message.facts & WEIR_FACT_NOT_ESTABLISHED && !engine.blocks_held);
}

TEST(a_short_stream_takes_one_block_wherever_it_starts)
{
    start_engine(TAP, 4, 64);
    struct connection c = connect_from(1000, 777);

    send_filler(&c, CLIENT, 0, WEIR_BLOCK_BYTES);
    CHECK(engine.blocks_held == 1);
}
