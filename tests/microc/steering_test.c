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

TEST(an_opening_is_searched_only_if_some_protocol_would_make_it_a_suspect)
{
    struct connection c = begin(TAP);

    CHECK(send_text(&c, CLIENT, 0, "SSH-").message.views == WEIR_VIEW_PROTOCOL);
    c = connect_from(1001, 0);
    CHECK(send_text(&c, CLIENT, 0, "SSH-tawny-pyx").message.views & WEIR_VIEW_STREAM);
    c = connect_from(1002, 0);
    struct packet undecided = send_text(&c, CLIENT, 0, "SStawny-pyx");
    undecided.message.steer = FOLLOW_BOTH;
    give_verdict(undecided);
    CHECK(send_text(&c, CLIENT, 11, "H").message.views & WEIR_VIEW_STREAM);
}

TEST(data_behind_a_suspect_is_searched_only_if_a_verdict_could_make_it_one)
{
    struct connection c = begin(INLINE);

    steer(send_text(&c, CLIENT, 0, "SSH-"), FOLLOW_BOTH, 0);
    struct packet gated = send_text(&c, SERVER, 0, "gizmo-fjord");
    CHECK(gated.message.views == WEIR_VIEW_PROTOCOL);
    CHECK(send_text(&c, CLIENT, 4, "plain").message.views == WEIR_VIEW_PROTOCOL);
    CHECK(send_text(&c, CLIENT, 9, "gizmo-fjord").message.views & WEIR_VIEW_STREAM);
}

TEST(bytes_that_another_protocol_had_no_use_for_count_once_it_changes)
{
    for (enum end sender = CLIENT; sender <= SERVER; sender++) {
        struct connection c = begin(TAP);
        struct packet first = send_text(&c, CLIENT, 0, "SSH-");

        first.message.service = WEIR_SERVICE_SMTP;
        first.message.steer = FOLLOW_BOTH;
        give_verdict(first);
        struct packet quiet = send_text(&c, SERVER, 0, "tawny-pyx");
        CHECK(quiet.message.views == WEIR_VIEW_PROTOCOL);
        quiet.message.steer = FOLLOW_BOTH;
        give_verdict(quiet);
        settle(steer(send_text(&c, sender, sender == CLIENT ? 4 : 9, "x"), WEIR_STEER_SCAN, 0));
        struct packet next = send_text(&c, SERVER, sender == CLIENT ? 9 : 10, "x");
        CHECK(is_suspect(next) && next.message.cause == 8);
    }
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

/* Its first byte could be SSH's, but no parser accepts the second. */
#define JUNK "S("

static struct connection begin_deferred(uint32_t length)
{
    struct connection c = begin(TAP);

    CHECK(!is_suspect(send_text(&c, CLIENT, 0, JUNK)));
    for (uint32_t at = 2; at < length; at += 1000)
        CHECK(!is_suspect(send_filler(&c, CLIENT, at, WEIR_MIN(1000, length - at))));
    return c;
}

static bool holds(struct packet suspect, uint32_t scan, uint32_t from, uint32_t length)
{
    return is_followed(suspect) && suspect.message.scan == scan &&
           WEIR_HELD_FROM(&suspect.message) == from &&
           WEIR_HELD_TO(&suspect.message) == from + length;
}

TEST(a_rejected_opening_is_kept_until_the_verdict_on_the_peers_first_bytes)
{
    struct connection c = begin_deferred(WEIR_LONGEST_WAIT);
    struct packet reply = send_text(&c, SERVER, 0, "x");

    CHECK(holds(reply, WEIR_SCAN_PEER_HELD, c.start[CLIENT], WEIR_LONGEST_WAIT));
    struct packet next = send_text(&c, CLIENT, WEIR_LONGEST_WAIT, "x");
    CHECK(is_followed(next) && next.message.scan == WEIR_SCAN_NONE);
    CHECK(engine.blocks_held > WEIR_LONGEST_WAIT / WEIR_BLOCK_BYTES);

    give_verdict(reply);
    give_verdict(next);
    CHECK(engine.blocks_held < WEIR_LONGEST_WAIT / WEIR_BLOCK_BYTES);
}

TEST(a_rejected_opening_is_handed_over_once_it_is_too_long)
{
    struct connection c = begin_deferred(WEIR_LONGEST_WAIT);

    CHECK(holds(send_text(&c, CLIENT, WEIR_LONGEST_WAIT, "x"), WEIR_SCAN_HELD, c.start[CLIENT],
                WEIR_LONGEST_WAIT));
}

TEST(a_rejected_opening_goes_with_any_suspect_of_its_flow)
{
    struct connection c = begin_deferred(10);

    CHECK(holds(send_text(&c, CLIENT, 10, ATTACK), WEIR_SCAN_HELD, c.start[CLIENT], 10));
}

TEST(a_gap_ends_the_wait)
{
    struct connection c = begin_deferred(10);

    acknowledge(&c, SERVER, 0, 20, 0);
    struct packet after = send_text(&c, CLIENT, 20, "SSH-");
    CHECK(holds(after, WEIR_SCAN_HELD, c.start[CLIENT], 10));
}

TEST(an_opening_is_not_kept_for_ever_for_a_host_that_is_down)
{
    struct connection c = begin_deferred(WEIR_LONGEST_WAIT);

    settings.host_state = WEIR_HOST_DOWN;
    send_text(&c, CLIENT, WEIR_LONGEST_WAIT, "x");
    CHECK(engine.blocks_held < WEIR_LONGEST_WAIT / WEIR_BLOCK_BYTES);
}

TEST(inline_no_opening_waits)
{
    struct connection c = begin(INLINE);

    CHECK(is_followed(send_text(&c, CLIENT, 0, JUNK)));
}
