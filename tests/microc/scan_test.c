#include <string.h>

#include "microc/scan.h"
#include "tests/microc/rig.h"

/* A cold lane may report a state for fewer literals than the true one, so the deepest counts. */
static uint32_t scan_to_states(bool in_lanes, uint32_t state, const uint8_t *bytes, uint32_t length,
                               uint32_t states[WEIR_PIECE])
{
    const struct nic_group *group =
        &engine.config.banks[settings.generation % 2].tables.group[NIC_TRANSPORT_TCP];
    uint32_t hits[WEIR_MOST_HITS];
    struct weir_scan scan = {engine.config.banks[settings.generation % 2].tables.half +
                                 group->transitions.first,
                             group->first_accepting, state, hits};

    if (in_lanes)
        weir_scan_lanes(&scan, bytes, length);
    else
        weir_scan_lane(&scan, bytes, 0, length);
    memset(states, 0, WEIR_PIECE * sizeof *states);
    for (const uint32_t *hit = hits; hit < scan.next_hit; hit++)
        if (states[WEIR_HIT_INDEX(*hit)] < WEIR_HIT_STATE(*hit))
            states[WEIR_HIT_INDEX(*hit)] = WEIR_HIT_STATE(*hit);
    return scan.state;
}

TEST(lanes_find_what_one_lane_finds_at_every_length)
{
    static const char *const words[] = {ATTACK, "WYVERN", "zygote", "quartz-", "-", "plumb-zqxj"};
    uint32_t state = 0;
    uint32_t found = 0;
    uint8_t text[2 * WEIR_PIECE];

    start_engine(TAP, 1, 1);
    for (uint32_t round = 0; round < 8 * WEIR_PIECE; round++) {
        uint32_t length = 1 + round % WEIR_PIECE;
        uint32_t expected[WEIR_PIECE];
        uint32_t actual[WEIR_PIECE];

        for (uint8_t *end = text; end < text + length + 8;)
            end = (uint8_t *)stpcpy((char *)end, words[random_below(6)]);
        const uint8_t *bytes = text + random_below(8);
        uint32_t last = scan_to_states(false, state, bytes, length, expected);

        CHECK(scan_to_states(true, state, bytes, length, actual) == last);
        CHECK(!memcmp(expected, actual, sizeof actual));
        for (uint32_t i = 0; i < length; i++)
            found += expected[i] != 0;
        state = last;
    }
    CHECK(found > 1000);
}
