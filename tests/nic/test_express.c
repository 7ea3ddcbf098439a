/* The two rings to the host, between senders and a host that takes what each message costs. */
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "targets/dpdk/clock.h"
#include "targets/dpdk/live/express.h"

#include <cmocka.h>

#define FLOWS 8u
#define MESSAGE_BYTES 1000u

struct note {
    uint32_t flow, number;
};

static struct world {
    struct host_rings rings;
    struct express_sender sender;
    struct express_receiver receiver;
    uint32_t sent[FLOWS], taken[FLOWS];
} world;

static int begin(void **unused)
{
    (void)unused;
    memset(&world, 0, sizeof world);
    return 0;
}

/* Returns whether it went into the express ring. */
static bool offer(uint32_t flow, bool may_overtake)
{
    struct ring *ring = express_choose(&world.sender, &world.rings, flow, may_overtake);
    struct ring_message *message = ring_reserve(ring, MESSAGE_BYTES);

    assert_non_null(message);
    memcpy(message->bytes, &(struct note){flow, world.sent[flow]++}, sizeof(struct note));
    express_publish(&world.sender, &world.rings, ring, flow, message);
    return ring == &world.rings.express;
}

/* Returns its flow, in which it must be the next. */
static uint32_t take(uint64_t cost)
{
    struct ring *ring;
    struct ring_message *message = express_next(&world.receiver, &world.rings, &ring);
    struct note note;

    assert_non_null(message);
    memcpy(&note, message->bytes, sizeof note);
    assert_int_equal(note.number, world.taken[note.flow]++);
    express_charge(&world.receiver, ring == &world.rings.express, cost);
    ring_release(ring, message);
    return note.flow;
}

static void a_light_flow_overtakes_a_backlog(void **unused)
{
    (void)unused;
    for (int i = 0; i < 1000; i++)
        offer(1, false);
    for (int i = 0; i < 1000; i++) {
        offer(2, true);
        assert_int_equal(take(10 * MICROSECOND), 2);
        assert_int_equal(take(100 * MICROSECOND), 1);
    }
}

static void a_flow_overtakes_again_once_its_last_regular_message_is_done(void **unused)
{
    (void)unused;
    offer(1, false);
    assert_false(offer(1, true));
    offer(2, false);
    take(0);
    take(0);
    assert_true(offer(1, true));
}

static void regular_messages_get_a_quarter_of_a_busy_host(void **unused)
{
    (void)unused;
    for (int i = 0; i < 4000; i++) {
        offer(1, false);
        offer(2, true);
    }
    while (world.taken[2] < world.sent[2])
        take(100 * MICROSECOND);
    assert_in_range(100 * world.taken[1] / (world.taken[1] + world.taken[2]), 24, 25);
}

static void every_flow_keeps_its_order_also_where_positions_wrap(void **unused)
{
    unsigned short seed[3] = {1, 2, 3};
    uint32_t express = 0;

    (void)unused;
    world.rings.regular.read = world.rings.regular.written = (UINT64_C(1) << 32) - RING_BYTES;
    for (int round = 0; round < 20000; round++) {
        for (long left = nrand48(seed) % 20; left > 0; left--)
            express += offer(nrand48(seed) % FLOWS, nrand48(seed) % 4 > 0);
        for (long left = nrand48(seed) % 24; left > 0 && host_rings_level(&world.rings); left--)
            take(nrand48(seed) % MILLISECOND);
    }
    assert_true(express > 10000);
    assert_true(world.rings.regular.read > UINT64_C(1) << 32);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(a_light_flow_overtakes_a_backlog, begin),
        cmocka_unit_test_setup(a_flow_overtakes_again_once_its_last_regular_message_is_done, begin),
        cmocka_unit_test_setup(regular_messages_get_a_quarter_of_a_busy_host, begin),
        cmocka_unit_test_setup(every_flow_keeps_its_order_also_where_positions_wrap, begin),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
