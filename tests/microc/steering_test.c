/* engine.rules names SSH, so the NIC hands over a side that begins with an S. */
#include "tests/microc/rig.h"

#define FOLLOW_BOTH (WEIR_STEER_FOLLOW_CLIENT | WEIR_STEER_FOLLOW_SERVER)

static bool is_followed(struct packet packet)
{
    return is_suspect(packet) && packet.message.views & WEIR_VIEW_PROTOCOL;
}

static struct packet steer(struct packet suspect, uint32_t steering, uint32_t client_wanted_from)
{
    CHECK(is_followed(suspect));
    suspect.message.service = WEIR_SERVICE_SSH;
    suspect.message.steer = steering;
    suspect.message.client_wanted_from = client_wanted_from;
    return give_verdict(suspect);
}

static struct connection begin(enum mode mode)
{
    start_engine(mode, 4, 64);
    return connect_from(1000, 0xfffffff0u);
}

TEST(only_a_first_byte_that_may_open_a_protocol_is_handed_over)
{
    struct connection c = begin(TAP);

    CHECK(!is_suspect(send_text(&c, CLIENT, 1, "SH-2.0")));
    CHECK(!is_suspect(send_text(&c, CLIENT, 0, "x")));
    CHECK(!is_suspect(send_text(&c, CLIENT, 7, "SSH-2.0")));
    CHECK(is_followed(send_text(&c, SERVER, 0, "S")));
}

TEST(a_verdict_follows_skips_and_lets_go)
{
    struct connection c = begin(TAP);

    steer(send_text(&c, CLIENT, 0, "SSH-"), FOLLOW_BOTH, 0);
    struct packet reply = send_text(&c, SERVER, 0, "x");
    CHECK(reply.message.views == WEIR_VIEW_PROTOCOL && reply.message.service == WEIR_SERVICE_SSH);
    steer(reply, FOLLOW_BOTH | WEIR_STEER_SKIP_CLIENT, c.start[CLIENT] + 104);

    CHECK(!is_suspect(send_filler(&c, CLIENT, 4, 100)));
    steer(send_text(&c, CLIENT, 104, "x"), WEIR_STEER_SCAN, 0);
    CHECK(!is_suspect(send_text(&c, CLIENT, 105, "x")));
    CHECK(!is_suspect(send_text(&c, SERVER, 1, "x")));
}

TEST(skipped_bytes_are_still_scanned)
{
    struct connection c = begin(INLINE);

    steer(send_text(&c, CLIENT, 0, "SSH-"), FOLLOW_BOTH | WEIR_STEER_SKIP_CLIENT,
          c.start[CLIENT] + 1000);
    CHECK(!is_forwarded(settle(send_text(&c, CLIENT, 4, ATTACK))));
    CHECK(COUNTED(FOLLOWED) == 1);
}

TEST(a_rule_that_names_a_protocol_waits_for_it)
{
    struct connection c = begin(TAP);

    CHECK(!is_suspect(send_text(&c, CLIENT, 0, "tawny-pyx")));
    struct packet again = steer(send_text(&c, SERVER, 0, "SSH-"), WEIR_STEER_SCAN, 0);
    CHECK(is_suspect(again) && again.message.facts & WEIR_FACT_PEER_STREAM);
    CHECK(again.message.window_to - again.message.new_from == 9);
    CHECK(is_forwarded(settle(again)));
    struct packet next = send_text(&c, CLIENT, 9, "x");
    CHECK(is_suspect(next) && next.message.cause == 8);
}

TEST(encryption_ends_the_scan_but_not_the_header_rules)
{
    struct connection c = begin(INLINE);

    steer(send_text(&c, CLIENT, 0, "SSH-"), WEIR_STEER_ENCRYPTED, 0);
    CHECK(is_forwarded(send_text(&c, CLIENT, 4, ATTACK)) && !engine.blocks_held);
    CHECK(is_suspect(run_packet(segment(&c, CLIENT, 16, 0x29), "", 0)));
}

TEST(the_parser_hears_of_a_fin_once_it_is_in_order_and_nothing_follows_inline)
{
    struct connection c = begin(INLINE);

    steer(send_text(&c, CLIENT, 0, "SSH-"), FOLLOW_BOTH, 0);
    CHECK(!is_suspect(acknowledge(&c, CLIENT, 8, 0, WEIR_TCP_FIN)));
    struct packet last = send_text(&c, CLIENT, 4, "last");
    CHECK(last.message.facts & WEIR_FACT_STREAM_END);
    steer(last, FOLLOW_BOTH, 0);

    CHECK(send_text(&c, CLIENT, 8, "more").result.next == WEIR_NEXT_FAULT);
    acknowledge(&c, SERVER, 0, 9, 0);
    CHECK(is_forwarded(send_text(&c, CLIENT, 8, "k")));
}

TEST(the_parser_hears_of_a_reset_that_is_in_sequence)
{
    struct connection c = begin(INLINE);

    steer(send_text(&c, CLIENT, 0, "SSH-"), FOLLOW_BOTH, 0);
    CHECK(!is_suspect(run_packet(segment(&c, CLIENT, 5000, WEIR_TCP_RST), "", 0)));
    CHECK(is_followed(run_packet(segment(&c, CLIENT, 4, WEIR_TCP_RST), "", 0)));
}
