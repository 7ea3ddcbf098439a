/* Floods of early segments. flow_test.c has a single greedy flow, and a flood of orderly ones. */
#include <stdlib.h>
#include <string.h>

#include "tests/microc/rig.h"

TEST(flows_with_holes_give_way_before_an_orderly_one_that_is_quieter)
{
    for (enum mode mode = TAP; mode <= INLINE; mode++) {
        start_engine(mode, 64, 100);
        struct connection orderly = connect_from(1000, 1);

        send_text(&orderly, CLIENT, 0, "quartz-");
        for (uint16_t port = 2000; port < 2200; port++) {
            struct connection c = connect_from(port, 1);

            clock_seconds++;
            send_text(&c, CLIENT, 1, "x");
        }
        CHECK(COUNTED(STREAMS_GAVE_WAY) > 100 && !COUNTED(NOT_STORED));
        CHECK(settle(send_text(&orderly, CLIENT, 7, "vixen")).result.match_id == ATTACK_SID);
    }
}

TEST(blocks_that_arrive_in_any_order_make_one_stream)
{
    enum {
        BLOCKS = 509,
        STRIDE = 197
    };
    uint8_t bytes[WEIR_BLOCK_BYTES];
    uint32_t missing;

    start_engine(TAP, 1, 2 * BLOCKS);
    struct connection c = connect_from(1000, 0xfffe0000u);

    /* The second round takes the blocks that the first has freed. */
    for (uint32_t first = 0; first < 2 * BLOCKS; first += BLOCKS) {
        for (uint32_t turn = 1; turn < BLOCKS; turn++) {
            uint32_t block = turn * STRIDE % BLOCKS;

            memset(bytes, '0' + block % 10, sizeof bytes);
            settle(send_bytes(&c, CLIENT, (first + block) * sizeof bytes, bytes, sizeof bytes));
        }
        memcpy(bytes, ATTACK, sizeof ATTACK);
        struct packet last = send_bytes(&c, CLIENT, first * sizeof bytes, bytes, sizeof bytes);
        uint8_t *window = fetch_window(&last, &missing);
        const uint8_t *fresh = window + (last.message.new_from - last.message.window_from);

        CHECK(!missing && last.message.window_to - last.message.new_from == BLOCKS * sizeof bytes);
        for (uint32_t at = sizeof bytes; at < BLOCKS * sizeof bytes; at++)
            CHECK(fresh[at] == '0' + at / sizeof bytes % 10);
        free(window);
        give_verdict(last);
    }
}
