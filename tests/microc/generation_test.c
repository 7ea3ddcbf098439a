/* other.rules adds DCERPC to the protocols, which begins with the byte 5. */
#include <string.h>

#include "tests/microc/rig.h"

#define DCERPC "\5"

static struct connection begin(void)
{
    start_engine(INLINE, 4, 64);
    return connect_from(1000, 0xfffffff0u);
}

static uint32_t cause_of(struct packet packet)
{
    uint32_t cause = is_suspect(packet) ? packet.message.cause : 0;

    settle(packet);
    return cause;
}

static bool is_followed(struct packet packet)
{
    settle(packet);
    return is_suspect(packet) && packet.message.views & WEIR_VIEW_PROTOCOL;
}

TEST(an_attack_is_caught_wherever_and_however_often_reloads_cut_it)
{
    static const uint32_t reloads[] = {1, 2, 3, 256};

    for (uint32_t cut = 1; cut < strlen(ATTACK); cut++) {
        for (size_t i = 0; i < sizeof reloads / sizeof *reloads; i++) {
            struct connection c = begin();

            CHECK(is_forwarded(settle(send_filler(&c, CLIENT, 0, 3000))));
            CHECK(is_forwarded(settle(send_bytes(&c, CLIENT, 3000, ATTACK, cut))));
            for (uint32_t left = cut == 6 ? reloads[i] : 1 + i % 3; left; left--)
                reload(OTHER_RULES, NO_CLASSIFIERS);
            CHECK(!is_forwarded(settle(send_text(&c, CLIENT, 3000 + cut, &ATTACK[cut]))));
            CHECK(COUNTED(RESCANS) == 1 && COUNTED(FLOWS) == 1);
        }
    }
}

TEST(a_new_rule_is_armed_by_the_history_and_an_old_one_is_forgotten)
{
    struct connection c = begin();

    CHECK(cause_of(send_text(&c, CLIENT, 0, "lynxph-waltz jinx-kiwi")) == 2);
    reload(OTHER_RULES, NO_CLASSIFIERS);
    CHECK(!is_suspect(send_filler(&c, CLIENT, 22, 1000)));
    CHECK(cause_of(send_text(&c, CLIENT, 1022, "buzzard")) == 22);
    CHECK(COUNTED(RESCANS) == 1);
}

TEST(a_new_rule_is_anchored_at_a_turn_inside_the_history)
{
    struct connection c = begin();

    send_filler(&c, CLIENT, 0, 100);
    send_text(&c, SERVER, 0, "ok");
    send_text(&c, CLIENT, 100, ".\xe1.......");
    reload(OTHER_RULES, NO_CLASSIFIERS);
    CHECK(cause_of(send_text(&c, CLIENT, 109, "!")) == 23);
}

TEST(early_bytes_from_before_a_reload_meet_the_new_rules)
{
    struct connection c = begin();

    send_text(&c, CLIENT, 0, "lynxph");
    send_text(&c, CLIENT, 7, "waltz buzzard");
    reload(OTHER_RULES, NO_CLASSIFIERS);
    CHECK(cause_of(send_text(&c, CLIENT, 6, "-")) == 22);
}

/* `opened` is gate 1 in engine.rules, and 2 in other.rules. */
TEST(gates_of_other_rules_count_as_open_until_the_next_verdict)
{
    for (int is_late = 0; is_late < 2; is_late++) {
        struct connection c = begin();
        struct packet suspect = send_text(&c, CLIENT, 0, "zygote!");

        suspect.message.gates = 1;
        if (!is_late)
            give_verdict(suspect);
        reload(OTHER_RULES, NO_CLASSIFIERS);
        if (is_late)
            CHECK(is_forwarded(give_verdict(suspect)));

        suspect = send_text(&c, CLIENT, 7, "gizmo-fjord");
        CHECK(suspect.message.cause == 5 && suspect.message.generation == settings.generation);
        suspect.message.gates = 2;
        give_verdict(suspect);
        CHECK(!is_suspect(send_text(&c, SERVER, 0, "kvetch-yurt")));
    }
}

TEST(a_flow_that_never_saw_the_host_has_no_gate_open_after_a_reload)
{
    struct connection c = begin();

    reload(OTHER_RULES, NO_CLASSIFIERS);
    CHECK(!is_suspect(send_text(&c, CLIENT, 0, "gizmo-fjord")));
}

TEST(a_verdict_of_the_old_rules_still_sticks)
{
    struct connection c = begin();
    struct packet suspect = send_text(&c, CLIENT, 0, ATTACK);

    reload(OTHER_RULES, NO_CLASSIFIERS);
    CHECK(!is_forwarded(settle(suspect)));
    CHECK(!is_forwarded(send_text(&c, CLIENT, 0, ATTACK)));
}

TEST(a_new_address_rule_meets_a_running_flow_once)
{
    start_engine(INLINE, 4, 64);
    struct connection c = connect_from(7000, 1);

    reload(OTHER_RULES, NO_CLASSIFIERS);
    CHECK(cause_of(send_text(&c, CLIENT, 0, "x")) == 24);
    CHECK(!is_suspect(send_text(&c, CLIENT, 1, "x")));
}

TEST(a_protocol_that_only_the_new_rules_inspect_is_handed_over)
{
    struct connection c = begin();

    CHECK(!is_suspect(send_text(&c, CLIENT, 0, DCERPC "half")));
    reload(OTHER_RULES, NO_CLASSIFIERS);
    CHECK(is_followed(send_text(&c, CLIENT, 5, "rest")));

    /* The host had no use for it, and is not asked again for the same protocols. */
    reload(OTHER_RULES, NO_CLASSIFIERS);
    CHECK(!is_suspect(send_text(&c, CLIENT, 9, "more")));
}

TEST(that_waits_for_a_turn_whose_start_is_in_the_window)
{
    struct connection c = begin();

    send_filler(&c, CLIENT, 0, 3000);
    reload(OTHER_RULES, NO_CLASSIFIERS);
    CHECK(!is_suspect(send_text(&c, CLIENT, 3000, DCERPC)));
    send_text(&c, SERVER, 0, "ok");
    CHECK(is_followed(send_text(&c, CLIENT, 3001, DCERPC)));
}

TEST(old_rules_cannot_dismiss_a_protocol_after_the_reload)
{
    struct connection c = begin();
    struct packet suspect = send_text(&c, CLIENT, 0, "S");

    reload(OTHER_RULES, NO_CLASSIFIERS);
    suspect.message.service = WEIR_SERVICE_DCERPC;
    give_verdict(suspect);
    CHECK(is_followed(send_text(&c, CLIENT, 1, "x")));
}

TEST(a_generation_whose_bank_is_empty_forwards_nothing)
{
    struct connection c = begin();
    struct packet suspect = send_text(&c, CLIENT, 0, "zygote!");

    settings.generation++;
    CHECK(is_forwarded(give_verdict(suspect)));
    CHECK(send_text(&c, CLIENT, 7, "x").result.next == WEIR_NEXT_FAULT && COUNTED(NO_RULES) == 1);
}
