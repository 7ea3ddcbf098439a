/* write_tables.py has the classifiers. */
#include <string.h>

#include "tests/microc/rig.h"

enum {
    GET = 101,
    SET,
    LONG,
    SEVEN,
    DENIED,
    HELLO = 201,
    PUT = 301
};

#define GET_CLASS 0x10u
#define SET_CLASS 0x20u
#define SEVEN_CLASS 0x80u

static struct connection begin(enum mode mode)
{
    start_engine(mode, 4, 64);
    reload(ENGINE_RULES, CLASSIFIERS);
    return connect_from(1000, 0xfffffff0u);
}

static uint32_t id_of(struct packet packet)
{
    CHECK(is_forwarded(packet));
    return packet.result.classifier_id;
}

TEST(a_match_is_completed_once_by_the_segment_that_puts_its_end_in_order)
{
    struct connection c = begin(INLINE);

    CHECK(id_of(send_text(&c, CLIENT, 0, "..G")) == 0);
    CHECK(id_of(send_text(&c, CLIENT, 6, "12;")) == 0);
    CHECK(id_of(send_text(&c, SERVER, 0, "et 1;")) == 0);
    CHECK(id_of(send_text(&c, CLIENT, 3, "Et ")) == GET);
    CHECK(id_of(send_text(&c, CLIENT, 0, "..GEt 12;")) == 0);
    CHECK(COUNTED(CLASSIFIED) == 1);
}

TEST(a_match_is_found_across_pieces_blocks_and_the_split_of_a_frame)
{
    struct connection c = begin(TAP);
    uint8_t payload[1100];

    for (uint32_t at = 0; at < sizeof payload - 6; at++) {
        memset(payload, '.', sizeof payload);
        memcpy(payload + at, "get 1;", sizeof "get 1;");
        CHECK(id_of(send_bytes(&c, CLIENT, at * sizeof payload, payload, sizeof payload)) == GET);
    }
}

TEST(a_packet_reports_all_its_matches_and_the_flow_keeps_the_last_and_the_sticky)
{
    struct connection c = begin(INLINE);
    struct weir_dpi_result result = send_text(&c, CLIENT, 0, " set 1;get 7;").result;

    CHECK(result.classifier_id == GET && result.classifier_matches == 0xb && !result.match_id);
    CHECK(result.classes == (GET_CLASS | SET_CLASS | SEVEN_CLASS));
    CHECK(result.direction == WEIR_TO_SERVER && result.flow == 1);

    result = send_text(&c, SERVER, 0, "reply").result;
    CHECK(!result.classifier_id && !result.classifier_matches && !result.classes);
    CHECK(result.flow_classifier_id == GET && result.flow_classes == SET_CLASS);
    CHECK(result.direction == WEIR_TO_CLIENT);

    CHECK(send_text(&c, SERVER, 5, "7;").result.flow_classifier_id == SEVEN);
    CHECK(send_text(&c, CLIENT, 13, "x").result.flow_classifier_id == GET);
}

TEST(a_denied_match_denies_its_retransmission)
{
    struct connection c = begin(INLINE);

    for (int i = 0; i < 2; i++)
        CHECK(!is_forwarded(send_text(&c, CLIENT, 0, "forbidden")));
    CHECK(!engine.stages[WEIR_STAGE_SUSPECT]);
}

TEST(matches_survive_the_trip_to_the_host)
{
    struct connection c = begin(INLINE);
    struct packet first = send_text(&c, CLIENT, 0, "get 1; jinx-kiwi");
    struct packet second = send_text(&c, CLIENT, 16, "7;");

    first.message.match_id = 2;
    first.message.classes = WEIR_CLASS_ALERT;
    struct weir_dpi_result result = give_verdict(first).result;
    CHECK(result.classifier_id == GET && result.flow_classifier_id == GET);
    CHECK(result.classifier_matches == 1 && result.match_id == 2);
    CHECK(result.classes == (GET_CLASS | WEIR_CLASS_ALERT));
    CHECK(id_of(give_verdict(second)) == SEVEN);
}

TEST(within_packets_each_payload_is_its_own_subject)
{
    struct connection c = begin(INLINE);

    settings.scope = WEIR_SCOPE_PACKETS;
    CHECK(id_of(send_text(&c, CLIENT, 0, "get ")) == 0);
    CHECK(id_of(send_text(&c, CLIENT, 4, "1;")) == 0);
    CHECK(id_of(send_text(&c, CLIENT, 6, "BEGIN END")) == LONG);
}

TEST(so_is_a_datagram)
{
    struct connection c = begin(INLINE);
    struct packet datagram = segment(&c, CLIENT, 0, 0);

    /* The rig's headers are zeros, so the UDP length is taken from the IP header. */
    datagram.request.protocol = WEIR_PROTOCOL_UDP;
    CHECK(id_of(run_packet(datagram, "BEGIN", 5)) == 0);
    CHECK(id_of(run_packet(datagram, "END", 3)) == 0);
    CHECK(id_of(run_packet(datagram, "BEGIN END", 9)) == LONG);
}

TEST(each_rule_set_has_its_own_classifiers_or_none)
{
    static const uint32_t expected[] = {GET, 0, HELLO, 0};

    for (uint8_t set = 0; set < 4; set++) {
        struct connection c = begin(INLINE);

        settings.rule_set = set;
        CHECK(id_of(send_text(&c, CLIENT, 0, "hello get 1;")) == expected[set]);
        CHECK(id_of(send_text(&c, CLIENT, 12, "hello")) == 0);
    }
}

TEST(no_match_spans_a_gap_and_its_end_is_no_start)
{
    struct connection c = begin(TAP);

    send_text(&c, CLIENT, 0, "get ");
    acknowledge(&c, SERVER, 0, 10, 0);
    CHECK(id_of(send_text(&c, CLIENT, 10, "1;")) == 0);
    acknowledge(&c, SERVER, 0, 20, 0);
    CHECK(id_of(send_text(&c, CLIENT, 20, "BEGIN END")) == 0 && COUNTED(GAPS_SKIPPED) == 2);
}

TEST(new_rules_leave_a_classifier_its_state_beyond_the_window)
{
    struct connection c = begin(TAP);

    send_text(&c, CLIENT, 0, "BEGIN");
    send_filler(&c, CLIENT, 5, 9000);
    reload(OTHER_RULES, CLASSIFIERS);
    CHECK(id_of(send_text(&c, CLIENT, 9005, "END")) == LONG);
}

TEST(new_classifiers_read_the_history_and_report_only_what_is_new)
{
    struct connection c = begin(TAP);

    send_text(&c, CLIENT, 0, "BEGIN END put ");
    reload(ENGINE_RULES, OTHER_CLASSIFIERS);
    struct packet packet = send_text(&c, CLIENT, 14, "1;");
    CHECK(id_of(packet) == PUT && packet.result.classifier_matches == 1);
    CHECK(id_of(send_text(&c, CLIENT, 16, "END")) == LONG);
}

TEST(without_signatures_nothing_goes_to_the_host_until_they_return)
{
    struct connection c = begin(INLINE);

    settings.signatures = 0;
    engine.config.send_everything = 1;
    CHECK(id_of(send_text(&c, CLIENT, 0, "SSH- jinx-kiwi get 1; quartz")) == GET);
    settings.signatures = 1;
    engine.config.send_everything = 0;
    CHECK(settle(send_text(&c, CLIENT, 28, "-vixen")).result.match_id == ATTACK_SID);
}
