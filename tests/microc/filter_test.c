#include "tests/microc/rig.h"

static struct connection begin(void)
{
    start_engine(TAP, 4, 64);
    return connect_from(1000, 0xfffffff0u);
}

/* The sid that made the packet a suspect, or 0. */
static uint32_t cause_of(struct packet packet)
{
    uint32_t cause = is_suspect(packet) ? packet.message.cause : 0;

    settle(packet);
    return cause;
}

TEST(a_literal_is_found_across_segments_and_then_left_behind)
{
    struct connection c = begin();

    CHECK(cause_of(send_text(&c, CLIENT, 0, "....quar")) == 0);
    CHECK(cause_of(send_text(&c, CLIENT, 8, "tz-vixen..")) == ATTACK_SID);
    CHECK(cause_of(send_text(&c, CLIENT, 18, "more")) == 0);
}

TEST(the_rest_of_a_long_literal_and_its_case_are_checked)
{
    struct connection c = begin();

    CHECK(cause_of(send_text(&c, CLIENT, 0, "...QUARTZ-VIXEN...")) == 0);
    CHECK(cause_of(send_text(&c, CLIENT, 18, "..._uartz-vixe_...")) == 0);
}

TEST(no_byte_lies_before_the_start_of_a_stream)
{
    struct connection c = begin();

    CHECK(cause_of(send_text(&c, CLIENT, 0, "artz-vixen")) == 0);
    CHECK(cause_of(send_text(&c, SERVER, 0, "uartz-vixen")) == 0);
}

TEST(a_hit_arms_its_side_until_it_leaves_the_window)
{
    struct connection c = begin();

    CHECK(cause_of(send_text(&c, CLIENT, 0, "jinx-kiwi")) == 2);
    CHECK(cause_of(send_text(&c, SERVER, 0, "other side")) == 0);
    CHECK(cause_of(send_filler(&c, CLIENT, 9, WEIR_WINDOW_BYTES - 9)) == 2);
    CHECK(cause_of(send_filler(&c, CLIENT, WEIR_WINDOW_BYTES, 9)) == 2);
    CHECK(cause_of(send_filler(&c, CLIENT, WEIR_WINDOW_BYTES + 9, 1)) == 0);
}

TEST(ports_are_checked)
{
    struct connection c = begin();

    CHECK(cause_of(send_text(&c, SERVER, 0, "jinx-kiwi")) == 0);
}

TEST(an_armed_rule_waits_for_its_other_literals)
{
    struct connection c = begin();

    CHECK(cause_of(send_text(&c, CLIENT, 0, "plumb-zqxj")) == 0);
    CHECK(cause_of(send_filler(&c, CLIENT, 10, 2000)) == 0);
    CHECK(cause_of(send_text(&c, CLIENT, 2010, "wyvern")) == 3);
}

TEST(another_literal_is_remembered_for_a_whole_window_wherever_it_falls)
{
    for (uint32_t before = 1; before < 3 * WEIR_WINDOW_BYTES; before += 611) {
        struct connection c = begin();
        uint32_t at = before + 6;

        send_filler(&c, CLIENT, 0, before);
        CHECK(cause_of(send_text(&c, CLIENT, before, "wyvern")) == 0);
        for (int i = 0; i < 10; i++, at += 255)
            send_filler(&c, CLIENT, at, 255);
        CHECK(cause_of(send_text(&c, CLIENT, at, "plumb-zqxj")) == 3);
    }
}

TEST(short_anchored_bytes_count_from_a_segment_the_stream_or_a_turn)
{
    struct connection c = begin();

    CHECK(cause_of(send_text(&c, CLIENT, 0, "..")) == 0);
    CHECK(cause_of(send_text(&c, CLIENT, 2, ".\xf1\xf2")) == 4);
    CHECK(cause_of(send_text(&c, CLIENT, 5, ".\xf1\xf2")) == 0);
    CHECK(cause_of(send_text(&c, CLIENT, 8, "...\xf1\xf2")) == 4);
    send_text(&c, SERVER, 0, "your turn");
    CHECK(cause_of(send_text(&c, CLIENT, 13, "..")) == 0);
    CHECK(cause_of(send_text(&c, CLIENT, 15, ".\xf1\xf2")) == 4);
}

TEST(a_gate_holds_a_rule_back_until_a_verdict_opens_it)
{
    struct connection c = begin();

    CHECK(cause_of(send_text(&c, CLIENT, 0, "gizmo-fjord")) == 0);
    struct packet setter = send_text(&c, SERVER, 0, "zygote!");
    setter.message.gates = 1;
    give_verdict(setter);
    CHECK(cause_of(send_text(&c, CLIENT, 11, "later")) == 5);
}

TEST(packet_rules_see_sizes_flags_and_retransmissions)
{
    struct connection c = begin();

    CHECK(cause_of(send_text(&c, CLIENT, 0, "ZYGOTE!!")) == 0);
    CHECK(cause_of(send_text(&c, CLIENT, 0, "ZYGOTE!")) == 6);
    CHECK(cause_of(run_packet(segment(&c, CLIENT, 8, 0x29), "", 0)) == 7);
}

TEST(more_armed_rules_than_slots_spill_to_the_host)
{
    struct connection c = begin();

    CHECK(is_forwarded(settle(send_text(&c, CLIENT, 0, "crwth-qoph"))));
    struct packet next = send_filler(&c, CLIENT, 10, WEIR_WINDOW_BYTES);
    CHECK(is_suspect(next) && COUNTED(SPILLS) == 2);
    settle(next);
    CHECK(!is_suspect(send_filler(&c, CLIENT, 10 + WEIR_WINDOW_BYTES, 1)));
}
