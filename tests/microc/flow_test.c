#include "microc/store.h"
#include "tests/microc/rig.h"

TEST(inline_a_forged_reset_and_syn_do_not_wipe_a_stream)
{
    start_engine(INLINE, 4, 64);
    struct connection c = connect_from(1000, 1);

    send_text(&c, CLIENT, 0, "quartz-");
    run_packet(segment(&c, CLIENT, 7, WEIR_TCP_RST), "", 0);
    clock_seconds += 10000;
    run_packet(segment(&c, CLIENT, 6, WEIR_TCP_SYN), "", 0);
    acknowledge(&c, SERVER, 0, 7, 0);
    CHECK(settle(send_text(&c, CLIENT, 7, "vixen")).result.match_id == ATTACK_SID);
}

TEST(an_accepted_handshake_begins_a_new_flow_on_the_same_ports)
{
    for (enum mode mode = TAP; mode <= INLINE; mode++) {
        start_engine(mode, 4, 64);
        struct connection c = connect_from(1000, 1);

        CHECK(!is_forwarded(settle(send_text(&c, CLIENT, 0, ATTACK))));
        c = connect_from(1000, 0x40000000);
        CHECK(is_forwarded(send_text(&c, CLIENT, 0, "quartz")));
        CHECK(!is_forwarded(settle(send_text(&c, CLIENT, 6, "-vixen"))));
    }
}

TEST(the_client_says_which_of_two_syn_acks_counts)
{
    struct connection decoy = {1000, {1, 5000}};
    struct connection c = {1000, {1, 9000}};

    start_engine(INLINE, 4, 64);
    run_packet(segment(&c, CLIENT, -1, WEIR_TCP_SYN), "", 0);
    run_packet(segment(&decoy, SERVER, -1, WEIR_TCP_SYN | WEIR_TCP_ACK), "", 0);
    run_packet(segment(&c, SERVER, -1, WEIR_TCP_SYN | WEIR_TCP_ACK), "", 0);
    acknowledge(&c, CLIENT, 0, 0, 0);
    send_text(&c, SERVER, 0, "quartz");
    CHECK(!is_forwarded(settle(send_text(&c, SERVER, 6, "-vixen"))));
}

TEST(a_closed_flow_gives_its_blocks_back)
{
    start_engine(TAP, 4, 64);
    struct connection c = connect_from(1000, 1);

    send_filler(&c, CLIENT, 0, 3000);
    acknowledge(&c, CLIENT, 3000, 0, WEIR_TCP_FIN);
    acknowledge(&c, SERVER, 0, 3001, WEIR_TCP_FIN);
    CHECK(engine.blocks_held);
    acknowledge(&c, CLIENT, 3001, 1, 0);
    CHECK(!engine.blocks_held);
}

TEST(a_syn_flood_displaces_only_itself)
{
    start_engine(INLINE, 1, 64);
    struct connection c = connect_from(1000, 1);

    send_text(&c, CLIENT, 0, "quartz-");
    for (uint16_t port = 2000; port < 2200; port++) {
        struct connection flood = {port, {1, 1}};

        clock_seconds++;
        CHECK(is_forwarded(run_packet(segment(&flood, CLIENT, -1, WEIR_TCP_SYN), "", 0)));
    }
    CHECK(COUNTED(FLOWS_RECLAIMED) == 200 - (WEIR_WAYS - 1));
    CHECK(!is_forwarded(settle(send_text(&c, CLIENT, 7, "vixen"))));
}

TEST(a_full_table_fails_closed_inline_until_a_flow_is_idle)
{
    for (enum mode mode = TAP; mode <= INLINE; mode++) {
        struct connection late = {2000, {1, 1}};

        start_engine(mode, 1, 64);
        for (uint16_t port = 0; port < WEIR_WAYS; port++)
            connect_from(port, 1);
        struct packet p = send_text(&late, CLIENT, 0, ATTACK);
        CHECK(p.result.next == (mode == INLINE ? WEIR_NEXT_FAULT : WEIR_NEXT_HOST));
        CHECK(COUNTED(FLOW_TABLE_FULL) == 1);
        clock_seconds += 601;
        CHECK(is_forwarded(send_text(&late, CLIENT, 0, "harmless")));
        CHECK(COUNTED(FLOWS_RECLAIMED) == 1);
    }
}

TEST(the_flow_that_holds_most_gives_way_and_is_blocked)
{
    start_engine(INLINE, 4, 100);
    struct connection orderly = connect_from(1000, 1);
    struct connection hog = connect_from(1001, 1);

    send_text(&orderly, CLIENT, 0, "quartz-");
    for (uint32_t at = 1; at < 200 * WEIR_BLOCK_BYTES; at += WEIR_BLOCK_BYTES)
        send_text(&hog, CLIENT, at, "x");
    CHECK(COUNTED(STREAMS_GAVE_WAY) == 1 && !COUNTED(NOT_STORED) && engine.blocks_held == 1);
    CHECK(send_text(&hog, CLIENT, 0, "x").result.next == WEIR_NEXT_FAULT);
    CHECK(settle(send_text(&orderly, CLIENT, 7, "vixen")).result.match_id == ATTACK_SID);
}

TEST(a_stream_that_lost_its_history_fails_closed_at_its_next_suspect)
{
    start_engine(INLINE, 16, 100);
    struct connection first = connect_from(1000, 1);

    send_text(&first, CLIENT, 0, "quartz-");
    for (uint16_t port = 2000; port < 2150; port++) {
        struct connection c = connect_from(port, 1);

        clock_seconds++;
        CHECK(is_forwarded(send_text(&c, CLIENT, 0, "x")));
    }
    CHECK(settle(send_text(&first, CLIENT, 7, "vixen")).result.next == WEIR_NEXT_FAULT);
    CHECK(COUNTED(FETCHES_SHORT) == 1);
    CHECK(!is_forwarded(send_text(&first, CLIENT, 7, "vixen")));
}

static void send_syn(const struct connection *connection, enum end sender)
{
    uint32_t flags = WEIR_TCP_SYN | (sender == SERVER ? WEIR_TCP_ACK : 0);

    settle(run_packet(segment(connection, sender, -1, flags), "", 0));
}

static bool finds_split_attack(const struct connection *connection, enum end sender)
{
    settle(send_text(connection, sender, 0, "quartz"));
    return settle(send_text(connection, sender, 6, "-vixen")).result.match_id == ATTACK_SID;
}

TEST(a_new_connection_cannot_hide_below_the_acks_of_the_old_one)
{
    struct connection same_start = {1000, {5000, 0x40000000}};
    struct connection lower_start = {1000, {100, 0x40000000}};
    struct connection decoy = {1000, {77, 0}};

    for (enum mode mode = TAP; mode <= INLINE; mode++) {
        for (int has_decoy = 0; has_decoy <= 1; has_decoy++) {
            start_engine(mode, 4, 64);
            struct connection old = connect_from(1000, 5000);
            const struct connection *c = has_decoy ? &lower_start : &same_start;

            send_filler(&old, CLIENT, 0, 100);
            acknowledge(&old, SERVER, 0, 100, 0);
            run_packet(segment(&old, CLIENT, 100, WEIR_TCP_RST), "", 0);
            send_syn(c, CLIENT);
            if (has_decoy)
                send_syn(&decoy, CLIENT);
            send_syn(c, SERVER);
            CHECK(finds_split_attack(c, CLIENT));
        }
    }
}

TEST(a_retransmitted_syn_does_not_let_the_server_wipe_its_stream)
{
    struct connection c = {1000, {1, 9000}};
    struct connection decoy = {1000, {1, 50000}};

    start_engine(INLINE, 4, 64);
    send_syn(&c, CLIENT);
    send_syn(&c, SERVER);
    send_syn(&c, CLIENT);
    acknowledge(&c, CLIENT, 0, 0, 0);
    send_text(&c, SERVER, 0, "quartz");
    send_syn(&decoy, SERVER);
    CHECK(settle(send_text(&c, SERVER, 6, "-vixen")).result.match_id == ATTACK_SID);
}

TEST(a_syn_that_nobody_answers_does_not_blind_a_tap)
{
    struct connection c = {1000, {5000, 9000}};
    struct connection decoy = {1000, {77, 0}};

    for (int after_reset = 0; after_reset <= 1; after_reset++) {
        start_engine(TAP, 4, 64);
        send_syn(&c, CLIENT);
        send_syn(&c, SERVER);
        if (after_reset) {
            acknowledge(&c, CLIENT, 0, 0, 0);
            run_packet(segment(&c, CLIENT, 1000000000, WEIR_TCP_RST), "", 0);
        }
        send_syn(&decoy, CLIENT);
        CHECK(finds_split_attack(&c, CLIENT));
    }
}

TEST(the_client_may_take_any_of_many_syn_acks)
{
    struct connection first = {1000, {1, 50000}};
    struct connection c = {1000, {1, 9000}};
    struct connection last = {1000, {1, 5}};

    for (enum mode mode = TAP; mode <= INLINE; mode++) {
        start_engine(mode, 4, 64);
        send_syn(&c, CLIENT);
        send_syn(&first, SERVER);
        if (mode == TAP)
            send_text(&first, SERVER, 0, "chaff");
        send_syn(&c, SERVER);
        send_syn(&last, SERVER);
        CHECK(mode == TAP || !is_forwarded(settle(send_text(&c, SERVER, 0, "quartz"))));
        acknowledge(&c, CLIENT, 0, 0, 0);
        CHECK(finds_split_attack(&c, SERVER));
    }
}

TEST(inline_an_end_that_has_sent_data_cannot_choose_another_start)
{
    struct connection first = {1000, {1, 8995}};
    struct connection c = {1000, {1, 9000}};

    start_engine(INLINE, 4, 64);
    send_syn(&c, CLIENT);
    send_syn(&first, SERVER);
    CHECK(is_forwarded(send_text(&first, SERVER, 0, "chaff")));
    send_syn(&c, SERVER);
    acknowledge(&c, CLIENT, 0, 0, 0);
    CHECK(!is_forwarded(settle(send_text(&c, SERVER, 0, "harmless"))));
}

TEST(inline_the_late_answer_to_a_rival_syn_blocks_the_flow)
{
    struct connection first = {1000, {1, 9000}};
    struct connection c = {1000, {6, 50000}};

    start_engine(INLINE, 4, 64);
    send_syn(&first, CLIENT);
    send_syn(&c, CLIENT);
    send_syn(&first, SERVER);
    CHECK(is_forwarded(send_text(&first, CLIENT, 0, "chaff")));
    send_syn(&c, SERVER);
    CHECK(!is_forwarded(settle(send_text(&c, CLIENT, 0, "harmless"))));
}

TEST(inline_chaff_cannot_make_the_first_bytes_too_old_to_compare)
{
    start_engine(INLINE, 4, 4096);
    struct connection c = connect_from(1000, 1);

    for (uint32_t at = 0; at < WEIR_STORE_SPAN / 2 + 60000; at += 60000)
        CHECK(is_forwarded(send_filler(&c, CLIENT, at, 60000)));
    CHECK(!is_forwarded(settle(send_text(&c, CLIENT, 0, "quartz"))));
    CHECK(COUNTED(TOO_OLD) == 1);
}

TEST(a_syn_ack_for_a_syn_never_sent_moves_nothing)
{
    for (enum mode mode = TAP; mode <= INLINE; mode++) {
        struct connection c = {1000, {5000, 9000}};
        struct connection wrong = {1000, {0, 9000}};

        start_engine(mode, 4, 64);
        run_packet(segment(&c, CLIENT, -1, WEIR_TCP_SYN), "", 0);
        run_packet(segment(&wrong, SERVER, -1, WEIR_TCP_SYN | WEIR_TCP_ACK), "", 0);
        send_text(&c, CLIENT, 0, "quartz");
        CHECK(!is_forwarded(settle(send_text(&c, CLIENT, 6, "-vixen"))));
    }
}

TEST(on_a_tap_refused_data_on_a_syn_hides_nothing)
{
    struct connection c = {1000, {5000, 9000}};

    start_engine(TAP, 4, 64);
    run_packet(segment(&c, CLIENT, -1, WEIR_TCP_SYN), "chaff", 5);
    run_packet(segment(&c, SERVER, -1, WEIR_TCP_SYN | WEIR_TCP_ACK), "", 0);
    send_text(&c, CLIENT, 0, "quartz");
    CHECK(!is_forwarded(settle(send_text(&c, CLIENT, 6, "-vixen"))));
}

TEST(after_a_reset_the_same_handshake_begins_a_new_flow)
{
    start_engine(INLINE, 4, 64);
    struct connection c = connect_from(1000, 1);

    send_text(&c, CLIENT, 0, "first");
    acknowledge(&c, SERVER, 0, 5, 0);
    run_packet(segment(&c, CLIENT, 5, WEIR_TCP_RST), "", 0);
    c = connect_from(1000, 1);
    CHECK(is_forwarded(send_text(&c, CLIENT, 0, "other")));
}
