/* The ledger and the ration, between simulated senders and a host that takes what each costs. */
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "targets/dpdk/clock.h"
#include "targets/dpdk/live/host_watch.h"
#include "targets/dpdk/live/ledger.h"
#include "targets/dpdk/live/ration.h"
#include "targets/dpdk/ports/headers.h"

#include <cmocka.h>

#define STEP (100 * MICROSECOND)
#define MESSAGE_BYTES 500u
#define QUEUE_SLOTS (RING_BYTES / MESSAGE_BYTES)
#define SERVER 0xc0a80001u
#define OTHER_SERVER 0xc0a80002u
#define INNOCENTS 0x0a000000u
#define FLOODERS 0x0b000000u

struct senders {
    uint32_t first_client, clients, server;
    uint32_t for_each_step;
    uint64_t cost;
    bool is_ipv6;
    uint64_t sent, refused;
};

static struct world {
    struct ledger ledger;
    struct ration ration;
    struct {
        uint32_t payer;
        uint64_t cost;
    } queue[QUEUE_SLOTS];
    uint64_t written, read, now, host_free_at, rationings;
    bool fails_closed;
} world;

/* A fifth of the host's time, and four times all of it. */
static const struct senders CALM = {INNOCENTS, 50000, SERVER, 2, 10 * MICROSECOND, false, 0, 0};
static const struct senders FLOOD = {FLOODERS, 1, SERVER, 8, 50 * MICROSECOND, false, 0, 0};

static void begin(bool fails_closed)
{
    unsigned short seed[3] = {1, 2, 3};

    memset(&world, 0, sizeof world);
    world.fails_closed = fails_closed;
    for (size_t i = 0; i < sizeof world.ledger.secret; i++)
        ((uint8_t *)world.ledger.secret)[i] = nrand48(seed) >> 8;
}

static struct backlog backlog(void)
{
    uint64_t bytes = (world.written - world.read) * MESSAGE_BYTES;

    return (struct backlog){bytes, ledger_time_for(&world.ledger, bytes)};
}

/* Every other frame is an answer. */
static uint32_t next_payer(const struct senders *senders)
{
    uint8_t frame[ETH_HLEN + IPV6_BYTES] = {0};
    uint32_t size = senders->is_ipv6 ? 16 : 4, is_answer = senders->sent % 2;
    uint8_t *last_word =
        frame + ETH_HLEN + (senders->is_ipv6 ? IPV6_SOURCE_AT : IPV4_SOURCE_AT) + size - 4;

    store_16(frame + ETHERTYPE_AT, senders->is_ipv6 ? ETH_P_IPV6 : ETH_P_IP);
    frame[ETH_HLEN] = senders->is_ipv6 ? 0x60 : 0x45;
    store_32(last_word + (is_answer ? size : 0),
             senders->first_client + senders->sent / 2 % senders->clients);
    store_32(last_word + (is_answer ? 0 : size), senders->server);
    return ledger_payer(&world.ledger, frame, sizeof frame);
}

static void send_step(struct senders *senders)
{
    for (uint32_t i = 0; i < senders->for_each_step; i++, senders->sent++) {
        uint32_t payer = next_payer(senders);

        if (backlog().bytes > HOST_OVERLOADED_BYTES ||
            (world.ration.is_backlog_standing &&
             ration_refuses(&world.ration, ledger_share(&world.ledger, payer)))) {
            senders->refused++;
        } else {
            world.queue[world.written % QUEUE_SLOTS].payer = payer;
            world.queue[world.written++ % QUEUE_SLOTS].cost = senders->cost;
        }
    }
}

/* The counts are of this time alone. */
static void run(uint64_t duration, struct senders *first, struct senders *second)
{
    first->refused = second->refused = 0;
    for (uint64_t end = world.now + duration; world.now < end; world.now += STEP) {
        world.rationings += ration_update(&world.ration, backlog(), world.fails_closed, world.now);
        send_step(first);
        send_step(second);
        if (world.host_free_at < world.now)
            world.host_free_at = world.now;
        for (; world.read < world.written && world.host_free_at < world.now + STEP; world.read++) {
            uint64_t cost = world.queue[world.read % QUEUE_SLOTS].cost;

            ledger_charge(&world.ledger, world.queue[world.read % QUEUE_SLOTS].payer, MESSAGE_BYTES,
                          cost);
            ledger_fade(&world.ledger, backlog().bytes);
            world.host_free_at += cost;
        }
    }
}

static void assert_only_the_flood_pays(struct senders calm, struct senders flood)
{
    for (int fails_closed = 0; fails_closed < 2; fails_closed++) {
        begin(fails_closed);
        run(2 * SECOND, &calm, &flood);
        uint64_t sent = flood.sent, calm_sent = calm.sent;
        run(3 * SECOND, &calm, &flood);

        /* An innocent address may share a slot with a busy one. */
        uint32_t busy_slots = 1 + (flood.server == calm.server ? flood.clients : 0);
        assert_in_range(calm.refused, 0,
                        (calm.sent - calm_sent) * 2 * busy_slots >> LEDGER_SLOT_BITS);
        /* The flood has the rest of the host's time, which is four fifths. */
        assert_in_range((flood.sent - sent - flood.refused) * flood.cost, 2200 * MILLISECOND,
                        2600 * MILLISECOND);
    }
}

static void a_few_sources_do_not_starve_their_target_s_light_clients(void **unused)
{
    struct senders calm = CALM, flood = FLOOD;

    (void)unused;
    for (flood.clients = 1; flood.clients <= 64; flood.clients *= 8) {
        assert_only_the_flood_pays(calm, flood);
        calm.is_ipv6 = flood.is_ipv6 = !calm.is_ipv6;
    }
}

static void countless_sources_do_not_starve_other_servers(void **unused)
{
    struct senders flood = FLOOD;

    (void)unused;
    flood.clients = 1u << 24;
    flood.server = OTHER_SERVER;
    assert_only_the_flood_pays(CALM, flood);
}

static void failing_closed_keeps_the_backlog_short(void **unused)
{
    struct senders calm = CALM, flood = FLOOD;

    (void)unused;
    begin(true);
    flood.for_each_step = 2;
    run(3 * SECOND, &calm, &flood);
    assert_in_range(backlog().nanoseconds, 1, 6 * MILLISECOND);
    assert_int_equal(world.rationings, 1);
}

static void a_lone_sender_may_keep_a_backlog(void **unused)
{
    struct senders lone = FLOOD, silence = {0};

    (void)unused;
    begin(true);
    run(20 * MILLISECOND, &lone, &silence);
    lone.for_each_step = STEP / lone.cost;
    run(2 * SECOND, &lone, &silence);
    assert_true(backlog().nanoseconds > 50 * MILLISECOND);
    assert_int_equal(lone.refused, 0);
}

static void a_tap_refuses_nothing_until_the_ring_is_half_full(void **unused)
{
    struct senders calm = CALM, flood = FLOOD;

    (void)unused;
    begin(false);
    flood.for_each_step = 2;
    while (backlog().bytes <= HOST_RATIONED_BYTES) {
        run(STEP, &calm, &flood);
        assert_int_equal(calm.refused + flood.refused, 0);
    }
    assert_true(world.now > SECOND);
    run(STEP, &calm, &flood);
    assert_int_equal(flood.refused, flood.for_each_step);
}

static void a_burst_is_buffered_also_after_a_flood(void **unused)
{
    struct senders calm = CALM, flood = FLOOD, silence = {0};

    (void)unused;
    begin(true);
    run(2 * SECOND, &calm, &flood);
    run(SECOND, &calm, &silence);
    for (int i = 0; i < 5; i++) {
        run(50 * MILLISECOND, &calm, &flood);
        assert_int_equal(calm.refused + flood.refused, 0);
        run(SECOND, &calm, &silence);
    }
}

static double share_of(const struct senders *senders)
{
    return ledger_share(&world.ledger, next_payer(senders));
}

static void a_flood_with_many_targets_settles_and_seldom_overtakes(void **unused)
{
    struct senders calm = CALM, floods[16];
    uint32_t admitted = 0, overtook = 0;

    (void)unused;
    begin(true);
    calm.cost = MICROSECOND / 2;
    for (uint32_t i = 0; i < 16; i++)
        floods[i] = (struct senders){FLOODERS + i, 1, OTHER_SERVER + i, 8, FLOOD.cost, false, 0, 0};
    for (uint32_t step = 0; step < 3 * SECOND / STEP; step++) {
        struct senders *flood = &floods[step % 16];

        run(STEP, &calm, flood);
        if (world.now > 2 * SECOND && !flood->refused) {
            admitted++;
            overtook += ration_lets_overtake(&world.ration, share_of(flood));
        }
    }

    assert_in_range(backlog().nanoseconds, 1, 16 * 4 * MILLISECOND);
    assert_true(ration_lets_overtake(&world.ration, share_of(&calm)));
    /* A sender that changes its class has a fresh account for a moment. */
    assert_true(3 * overtook < admitted);
}

static void nobody_overtakes_without_a_standing_backlog(void **unused)
{
    struct senders calm = CALM, flood = FLOOD;

    (void)unused;
    begin(true);
    flood.for_each_step = 1;
    run(SECOND, &calm, &flood);
    assert_false(ration_lets_overtake(&world.ration, 0));
}

static void countless_sources_do_not_starve_their_target_s_steady_clients(void **unused)
{
    struct senders steady = {INNOCENTS, 8, SERVER, 1, 5 * MICROSECOND, false, 0, 0}, flood = FLOOD;

    (void)unused;
    flood.clients = 1u << 24;
    for (int fails_closed = 0; fails_closed < 2; fails_closed++) {
        begin(fails_closed);
        run(2 * SECOND, &steady, &flood);
        run(3 * SECOND, &steady, &flood);
        assert_int_equal(steady.refused, 0);
        assert_true(flood.refused > 0);
    }
}

static void nobody_pays_for_a_frame_without_addresses(void **unused)
{
    const uint8_t frame[ETH_ZLEN] = {0};

    (void)unused;
    begin(true);
    uint32_t payer = ledger_payer(&world.ledger, frame, sizeof frame);
    ledger_charge(&world.ledger, payer, MESSAGE_BYTES, MILLISECOND);
    assert_true(ledger_share(&world.ledger, payer) == 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_few_sources_do_not_starve_their_target_s_light_clients),
        cmocka_unit_test(countless_sources_do_not_starve_other_servers),
        cmocka_unit_test(failing_closed_keeps_the_backlog_short),
        cmocka_unit_test(a_lone_sender_may_keep_a_backlog),
        cmocka_unit_test(a_tap_refuses_nothing_until_the_ring_is_half_full),
        cmocka_unit_test(a_burst_is_buffered_also_after_a_flood),
        cmocka_unit_test(a_flood_with_many_targets_settles_and_seldom_overtakes),
        cmocka_unit_test(nobody_overtakes_without_a_standing_backlog),
        cmocka_unit_test(countless_sources_do_not_starve_their_target_s_steady_clients),
        cmocka_unit_test(nobody_pays_for_a_frame_without_addresses),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
