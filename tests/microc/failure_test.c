#include <string.h>

#include "tests/microc/rig.h"

#define HOST_CAUSES (WEIR_OPEN_HOST_DOWN | WEIR_OPEN_HOST_OVERLOADED)
#define HARMLESS_SUSPECT "jinx-kiwi"

static struct connection begin(uint8_t fails_open)
{
    start_engine(INLINE, 4, 256);
    settings.fails_open = fails_open;
    return connect_from(1000, 0xffffff00u);
}

static bool is_refused(struct packet packet)
{
    return packet.result.next == WEIR_NEXT_FAULT;
}

static void follow_both_sides(const struct connection *c)
{
    struct packet suspect = send_text(c, CLIENT, 0, "SSH-");

    suspect.message.service = WEIR_SERVICE_SSH;
    suspect.message.steer = WEIR_STEER_FOLLOW_CLIENT | WEIR_STEER_FOLLOW_SERVER;
    give_verdict(suspect);
}

/* Sends 100 KB that the server acknowledges. Returns where the stream then is. */
static uint32_t transfer(const struct connection *c, uint32_t at)
{
    for (int i = 0; i < 100; i++, at += 1000) {
        CHECK(is_forwarded(send_filler(c, CLIENT, at, 1000)));
        CHECK(is_forwarded(acknowledge(c, SERVER, 0, at + 1000, 0)));
    }
    return at;
}

TEST(each_state_of_the_host_has_its_own_setting_and_counter)
{
    for (uint8_t open = 0; open <= HOST_CAUSES; open++) {
        for (uint8_t state = WEIR_HOST_DOWN; state <= WEIR_HOST_OVERLOADED; state++) {
            struct connection c = begin(open);

            settings.host_state = state;
            CHECK(is_forwarded(send_text(&c, CLIENT, 0, "needs no host")));
            struct packet packet = send_text(&c, CLIENT, 13, ATTACK);
            CHECK(open & state ? is_forwarded(packet) : is_refused(packet));
            CHECK(COUNTED(HOST_DOWN) == (state == WEIR_HOST_DOWN));
            CHECK(COUNTED(HOST_OVERLOADED) == (state == WEIR_HOST_OVERLOADED));
            CHECK(COUNTED(PASSED_UNJUDGED) == is_forwarded(packet));
        }
    }
}

TEST(open_a_followed_flow_runs_past_a_dead_host_and_is_inspected_again)
{
    struct connection c = begin(HOST_CAUSES);

    follow_both_sides(&c);
    CHECK(is_suspect(send_filler(&c, CLIENT, 4, 1000)) &&
          is_suspect(send_text(&c, SERVER, 0, "x")));
    settings.host_state = WEIR_HOST_DOWN;
    uint32_t at = transfer(&c, 4);
    CHECK(engine.blocks_held <= 6 && COUNTED(SUSPECTS_ABANDONED) == 2);
    CHECK(is_forwarded(send_text(&c, CLIENT, at, "quartz-")));

    settings.host_state = WEIR_HOST_UP;
    struct packet suspect = send_text(&c, CLIENT, at + 7, "vixen");
    CHECK(suspect.message.views & WEIR_VIEW_PROTOCOL);
    CHECK(settle(suspect).result.match_id == ATTACK_SID && !COUNTED(VERDICTS_LOST));
}

TEST(open_a_flow_that_slept_through_the_outage_goes_on)
{
    struct connection c = begin(WEIR_OPEN_HOST_DOWN);

    CHECK(is_suspect(send_text(&c, CLIENT, 0, "zygote!")));
    CHECK(is_suspect(send_text(&c, SERVER, 0, "x")));
    CHECK(is_forwarded(settle(send_text(&c, CLIENT, 7, "x"))) && COUNTED(VERDICTS_LOST) == 1);

    /* The server's suspect is never answered. */
    clock_seconds += 60;
    transfer(&c, 8);
    CHECK(COUNTED(SUSPECTS_ABANDONED) == 1);
}

TEST(open_the_retransmission_of_a_lost_suspect_counts_as_unjudged)
{
    struct connection c = begin(WEIR_OPEN_HOST_DOWN);

    send_text(&c, CLIENT, 0, "quartz");
    CHECK(is_suspect(send_text(&c, CLIENT, 6, "-vixen")));
    settings.host_state = WEIR_HOST_DOWN;
    CHECK(is_forwarded(send_text(&c, CLIENT, 6, "-vixen")));
    transfer(&c, 12);
    CHECK(COUNTED(PASSED_UNJUDGED) == 1 && engine.blocks_held <= 4);
}

TEST(a_suspect_that_comes_back_unread_follows_the_setting_and_does_not_steer)
{
    for (uint8_t open = 0; open <= WEIR_OPEN_HOST_DOWN; open++) {
        struct connection c = begin(open);

        follow_both_sides(&c);
        struct packet unread = send_text(&c, CLIENT, 4, "data");
        unread.message.failed = 1;
        settings.host_state = WEIR_HOST_DOWN;
        CHECK(is_forwarded(give_verdict(unread)) == open && COUNTED(HOST_DOWN) == 1);

        settings.host_state = WEIR_HOST_UP;
        struct packet next = send_text(&c, CLIENT, 8, "more");
        CHECK(next.message.views & WEIR_VIEW_PROTOCOL && is_forwarded(settle(next)));
        CHECK(next.message.new_from - c.start[CLIENT] == 4);
    }
}

TEST(a_failed_verdict_blocks_the_flow_only_when_closed)
{
    for (uint8_t open = 0; open <= WEIR_OPEN_HOST_OVERLOADED; open += WEIR_OPEN_HOST_OVERLOADED) {
        struct connection c = begin(open);
        struct packet suspect = send_text(&c, CLIENT, 0, "zygote!");

        suspect.message.failed = 1;
        CHECK(is_forwarded(give_verdict(suspect)) == (open != 0));
        CHECK(is_forwarded(send_text(&c, CLIENT, 7, "x")) == (open != 0));
    }
}

TEST(a_search_at_its_limit_never_fails_open)
{
    for (uint8_t state = WEIR_HOST_UP; state <= WEIR_HOST_OVERLOADED; state++) {
        struct connection c = begin(WEIR_OPEN_HOST_DOWN | WEIR_OPEN_HOST_OVERLOADED);
        struct packet suspect = send_text(&c, CLIENT, 0, "zygote!");

        suspect.message.failed = WEIR_FAILED_SEARCH_LIMIT;
        settings.host_state = state;
        CHECK(is_refused(give_verdict(suspect)));
        CHECK(is_refused(send_text(&c, CLIENT, 0, "zygote!")));
    }
}

TEST(closed_refused_bytes_pass_only_once_they_are_judged)
{
    for (int has_attack = 0; has_attack < 2; has_attack++) {
        const char *text = has_attack ? "-vixen" : "-vixe" HARMLESS_SUSPECT;
        struct connection c = begin(0);
        uint32_t at = transfer(&c, 0);

        CHECK(is_forwarded(send_text(&c, CLIENT, at, "quartz")));
        CHECK(is_forwarded(acknowledge(&c, SERVER, 0, at + 6, 0)));
        settings.host_state = WEIR_HOST_OVERLOADED;
        CHECK(is_refused(send_text(&c, CLIENT, at + 6, text)));
        for (uint32_t i = 0; i < 10; i++)
            CHECK(is_refused(send_filler(&c, CLIENT, at + 6 + strlen(text) + 1000 * i, 1000)));
        CHECK(is_refused(send_bytes(&c, CLIENT, at + 6, text, 1)));
        CHECK(is_forwarded(send_text(&c, SERVER, 0, "needs no host")));
        CHECK(is_forwarded(acknowledge(&c, CLIENT, at + 6, 13, 0)));

        settings.host_state = WEIR_HOST_UP;
        CHECK(is_forwarded(settle(send_bytes(&c, CLIENT, at + 6, text, 1))) == !has_attack);
        CHECK(is_forwarded(send_text(&c, CLIENT, at + 6, text)) == !has_attack);
        CHECK(!COUNTED(FETCHES_SHORT));
    }
}

TEST(closed_bytes_that_a_dead_host_took_are_judged_by_the_next)
{
    struct connection c = begin(0);

    send_text(&c, CLIENT, 0, "quartz");
    CHECK(is_suspect(send_text(&c, CLIENT, 6, "-vixen")));
    CHECK(is_suspect(send_filler(&c, CLIENT, 12, 5000)));
    settings.host_state = WEIR_HOST_DOWN;
    CHECK(is_forwarded(send_text(&c, SERVER, 0, "needs no host")));
    settings.host_state = WEIR_HOST_UP;
    CHECK(settle(send_text(&c, CLIENT, 6, "-vixen")).result.match_id == ATTACK_SID);
}

TEST(a_match_from_a_host_that_only_stalled_still_counts)
{
    struct connection c = begin(WEIR_OPEN_HOST_DOWN);
    struct packet suspect = send_text(&c, CLIENT, 0, ATTACK);

    settings.host_state = WEIR_HOST_DOWN;
    CHECK(is_forwarded(send_text(&c, CLIENT, 12, "x")));
    settings.host_state = WEIR_HOST_UP;
    CHECK(!is_forwarded(settle(suspect)) && !is_forwarded(send_text(&c, CLIENT, 13, "x")));
}

TEST(closed_a_late_verdict_cannot_vouch_for_a_repeat_of_lost_bytes)
{
    struct connection c = begin(0);

    send_text(&c, CLIENT, 0, "quartz");
    CHECK(is_suspect(send_text(&c, CLIENT, 6, "-vixen")));
    struct packet repeat = send_text(&c, CLIENT, 6, "-vixen");
    settings.host_state = WEIR_HOST_DOWN;
    acknowledge(&c, SERVER, 0, 6, 0);
    settings.host_state = WEIR_HOST_UP;
    CHECK(is_refused(settle(repeat)));
}

TEST(closed_a_refused_first_packet_stays_the_first)
{
    struct connection c = {7000, {1, 1}};

    begin(0);
    reload(OTHER_RULES, NO_CLASSIFIERS);
    settings.host_state = WEIR_HOST_DOWN;
    for (int i = 0; i < 2; i++)
        CHECK(is_refused(run_packet(segment(&c, CLIENT, -1, WEIR_TCP_SYN), "", 0)));
    settings.host_state = WEIR_HOST_UP;
    CHECK(run_packet(segment(&c, CLIENT, -1, WEIR_TCP_SYN), "", 0).message.cause == 24);
}

TEST(closed_a_refused_fin_still_reaches_the_parser)
{
    struct connection c = begin(0);

    follow_both_sides(&c);
    settings.host_state = WEIR_HOST_DOWN;
    for (int i = 0; i < 2; i++)
        CHECK(is_refused(acknowledge(&c, CLIENT, 4, 0, WEIR_TCP_FIN)));
    settings.host_state = WEIR_HOST_UP;
    struct packet fin = acknowledge(&c, CLIENT, 4, 0, WEIR_TCP_FIN);
    CHECK(is_suspect(fin) && fin.message.facts & WEIR_FACT_STREAM_END);
}

/* The sender repeats whatever was dropped, in other pieces, as the host comes and goes. */
TEST(closed_no_run_of_outages_lets_an_attack_through_or_stops_a_harmless_flow)
{
    for (int round = 0; round < 200; round++) {
        struct connection c = begin(0);
        uint8_t stream[8000];
        bool arrived[sizeof stream + 1] = {0};
        uint32_t received = 0;
        uint32_t place = random_below(sizeof stream - 20);
        const char *text = round % 2 ? ATTACK : HARMLESS_SUSPECT;

        memset(stream, '.', sizeof stream);
        memcpy(stream + place, text, strlen(text) + 1);
        for (int step = 0; step < 300 && received < sizeof stream; step++) {
            uint32_t at = received + (random_below(2) ? 0 : random_below(sizeof stream - received));
            uint32_t length = 1 + random_below(WEIR_MIN(900, sizeof stream - at));

            if (!random_below(4))
                settings.host_state = random_below(3);
            if (!random_below(20))
                reload(random_below(2) ? ENGINE_RULES : OTHER_RULES, NO_CLASSIFIERS);
            struct packet packet = send_bytes(&c, CLIENT, at, stream + at, length);
            if (is_suspect(packet) && !random_below(4))
                settings.host_state = WEIR_HOST_DOWN;
            else if (is_forwarded(settle(packet)))
                memset(arrived + at, true, length);
            while (arrived[received])
                received++;
            acknowledge(&c, SERVER, 0, received, 0);
        }
        CHECK(round % 2 ? received < place + strlen(ATTACK) : received == sizeof stream);
    }
}

TEST(a_full_flow_table_follows_its_setting)
{
    struct connection stranger = {2000, {1, 1}};

    start_engine(INLINE, 1, 64);
    for (uint16_t port = 0; port < WEIR_WAYS; port++)
        connect_from(port, 1);
    settings.fails_open = HOST_CAUSES;
    CHECK(is_refused(send_text(&stranger, CLIENT, 0, "harmless")));
    settings.fails_open = WEIR_OPEN_FLOW_TABLE_FULL;
    CHECK(is_forwarded(send_text(&stranger, CLIENT, 0, "harmless")));
    CHECK(is_suspect(send_text(&stranger, CLIENT, 8, ATTACK)) && COUNTED(FLOW_TABLE_FULL) == 3);
}

TEST(only_a_final_class_ends_inspection)
{
    for (uint32_t final = 0; final <= WEIR_CLASS_DROP; final += WEIR_CLASS_DROP) {
        struct connection c = begin(0);

        settings.final_classes = final;
        settle(send_text(&c, CLIENT, 0, ATTACK));
        struct packet next = send_text(&c, CLIENT, 12, HARMLESS_SUSPECT);
        CHECK(is_suspect(next) == !final && next.result.flow_classes == WEIR_CLASS_DROP);
    }
}
