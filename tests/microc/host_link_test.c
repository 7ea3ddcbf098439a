#include <stdlib.h>

#include "tests/microc/rig.h"

static struct connection begin(enum mode mode)
{
    start_engine(mode, 4, 256);
    return connect_from(1000, 0xffffff00u);
}

TEST(data_follows_a_suspect_through_the_host_and_history_is_pinned)
{
    struct connection c = begin(TAP);
    struct packet waiting[20];

    send_text(&c, CLIENT, 0, "quartz-");
    waiting[0] = send_text(&c, CLIENT, 7, "vixen");
    for (uint32_t i = 1; i < 20; i++)
        waiting[i] = send_filler(&c, CLIENT, 12 + (i - 1) * 1000, 1000);
    CHECK(!is_suspect(acknowledge(&c, SERVER, 0, 12, 0)));
    for (uint32_t i = 0; i < 20; i++) {
        CHECK(is_suspect(waiting[i]));
        CHECK(settle(waiting[i]).result.flow_classes == WEIR_CLASS_DROP);
    }
    CHECK(!COUNTED(FETCHES_SHORT) && engine.blocks_held <= 4);
    CHECK(!is_suspect(send_filler(&c, CLIENT, 19012, 1)));
}

TEST(a_retransmission_cannot_slip_past_a_lost_verdict)
{
    struct connection c = begin(INLINE);

    CHECK(is_suspect(send_text(&c, CLIENT, 0, ATTACK)));
    CHECK(!is_forwarded(settle(send_text(&c, CLIENT, 0, ATTACK))));
    CHECK(COUNTED(VERDICTS_LOST) == 1);
}

TEST(a_repeated_verdict_changes_nothing)
{
    struct connection c = begin(INLINE);
    struct packet suspect = send_text(&c, CLIENT, 0, "zygote!");

    give_verdict(suspect);
    give_verdict(suspect);
    CHECK(is_forwarded(send_text(&c, CLIENT, 7, "next")) && !COUNTED(VERDICTS_LOST));
}

TEST(a_verdict_for_an_ended_flow_leaves_its_successor_alone)
{
    struct connection c = begin(INLINE);
    struct packet suspect = send_text(&c, CLIENT, 0, ATTACK);

    c = connect_from(1000, 0x1234);
    CHECK(!is_forwarded(settle(suspect)));
    CHECK(is_forwarded(send_text(&c, CLIENT, 0, "harmless")));
}

TEST(a_bypassed_flow_is_not_scanned)
{
    struct connection c = begin(INLINE);
    struct packet suspect = send_text(&c, CLIENT, 0, "zygote!");

    suspect.message.steer = WEIR_STEER_BYPASS;
    give_verdict(suspect);
    CHECK(is_forwarded(send_text(&c, CLIENT, 7, ATTACK)));
}

TEST(a_fetch_of_what_was_never_sent_comes_back_empty)
{
    struct connection c = begin(TAP);
    struct packet suspect = send_text(&c, CLIENT, 0, ATTACK);
    struct packet wild[] = {suspect, suspect};
    uint32_t missing;

    wild[0].message.window_to += 100;
    wild[1].message.flow = 0xffffffff;
    for (int i = 0; i < 2; i++) {
        free(fetch_window(&wild[i], &missing));
        CHECK(missing == wild[i].message.window_to - wild[i].message.window_from);
    }
}
