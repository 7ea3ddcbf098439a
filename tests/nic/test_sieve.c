/* Usage: TABLES. The portable loop is the reference for the sieve. */
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include "targets/dpdk/region.h"
#include "targets/dpdk/sieve.h"
#include "targets/hosted/tables.h"

#include <cmocka.h>

#define STREAMS 1500
#define STREAM_BYTES (2 * WEIR_PIECE)

static struct nic_image tables;
static struct sieve *sieves;
static unsigned short seed[3] = {1, 2, 3};

static uint32_t random_below(uint32_t limit)
{
    return (uint32_t)nrand48(seed) % limit;
}

/* Literals, whole or cut at either end and in either case, between noise and zeros. */
static void write_stream(uint8_t *stream, uint32_t length, struct weir_span literals)
{
    uint32_t longest_gap = 1u << random_below(9);

    for (uint32_t at = 0; at < length;) {
        const struct nic_literal *literal =
            &tables.literal[literals.first + random_below(literals.count)];
        uint64_t window = (uint64_t)literal->last_bytes << 32 | literal->first_bytes;
        uint32_t first = 8 - literal->length + !random_below(4), end = 8 - !random_below(4);
        uint32_t noise = random_below(3) ? 256 : 1;

        for (; first < end && at < length; first++)
            stream[at++] = (uint8_t)(window >> 8 * first) ^ (random_below(8) ? 0 : 'a' - 'A');
        for (uint32_t gap = random_below(longest_gap); gap && at < length; gap--)
            stream[at++] = random_below(noise);
    }
}

/* Gives the deepest state at each byte. Each piece has an allocation, for the sanitizer. */
static void scan_stream(const struct nic_group *group, bool sifts, const uint8_t *stream,
                        uint32_t length, uint32_t *states)
{
    struct weir_scan scan = {tables.half + group->transitions.first, group->first_accepting, 0, 0};
    uint32_t hits[WEIR_MOST_HITS];

    memset(states, 0, length * sizeof *states);
    for (uint32_t at = 0, size; at < length; at += size) {
        size = random_below(4) ? 1 + random_below(1u << random_below(13)) : WEIR_PIECE;
        size = WEIR_MIN(size, length - at);
        /* NOLINTNEXTLINE(clang-analyzer-optin.portability.UnixAPI): the size is at least 1. */
        uint8_t *piece = memcpy(malloc(size), stream + at, size);

        scan.next_hit = hits;
        if (sifts)
            sieves_scan(sieves, &scan, piece, size);
        else
            weir_scan_lane(&scan, piece, 0, size);
        for (const uint32_t *hit = hits; hit < scan.next_hit; hit++) {
            assert_true(WEIR_HIT_INDEX(*hit) < size);
            if (states[at + WEIR_HIT_INDEX(*hit)] < WEIR_HIT_STATE(*hit))
                states[at + WEIR_HIT_INDEX(*hit)] = WEIR_HIT_STATE(*hit);
        }
        free(piece);
    }
}

static void compare(uint32_t transport)
{
    const struct nic_group *group = &tables.group[transport];
    const struct nic_output *outputs = tables.output + group->outputs.first;
    static uint32_t expected[STREAM_BYTES], actual[STREAM_BYTES];
    static uint8_t stream[STREAM_BYTES];
    uint32_t found = 0;

    if (!sieves)
        skip();
    for (int i = 0; i < STREAMS; i++) {
        uint32_t length = 1 + random_below(STREAM_BYTES >> random_below(4) * 3);

        write_stream(stream, length, tables.lexicon[transport].literals);
        scan_stream(group, false, stream, length, expected);
        scan_stream(group, true, stream, length, actual);
        for (uint32_t at = 0; at < length; at++) {
            assert_int_equal(!expected[at], !actual[at]);
            if (expected[at])
                assert_memory_equal(&outputs[expected[at] - group->first_accepting],
                                    &outputs[actual[at] - group->first_accepting], sizeof *outputs);
            found += expected[at] != 0;
        }
    }
    assert_true(found > STREAMS);
}

static void finds_many_binary_literals(void **unused)
{
    (void)unused;
    compare(NIC_TRANSPORT_TCP);
}

static void finds_literals_that_overlap_everywhere(void **unused)
{
    (void)unused;
    compare(NIC_TRANSPORT_UDP);
}

static void finds_zeros_but_not_before_the_start(void **unused)
{
    (void)unused;
    compare(NIC_TRANSPORT_OTHER);
}

int main(int count, char **arguments)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(finds_many_binary_literals),
        cmocka_unit_test(finds_literals_that_overlap_everywhere),
        cmocka_unit_test(finds_zeros_but_not_before_the_start),
    };
    static struct region image;

    if (count != 2 || !region_load(&image, arguments[1]) ||
        nic_tables_open(&tables, image.start, image.size) || !sieves_make(&tables, &sieves))
        return EXIT_FAILURE;
    return cmocka_run_group_tests(tests, NULL, NULL);
}
