/* Usage: TABLES. The portable loop is the reference for the sieves. */
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include "targets/dpdk/region.h"
#include "targets/dpdk/sieve.h"
#include "targets/hosted/tables.h"

#include <cmocka.h>

#define STREAMS 2000
#define STREAM_BYTES (2 * WEIR_PIECE)

static struct nic_image tables;
static struct sieve *sieves[2];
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

static bool has_port(struct nic_port_range hull, struct weir_span exact, uint32_t port)
{
    bool is_listed = !exact.count;

    for (uint32_t i = exact.first; i < exact.first + exact.count; i++)
        is_listed |= port - tables.port_range[i].low <= tables.port_range[i].extent;
    return is_listed && port - hull.low <= hull.extent;
}

static bool concerns(const struct nic_filter *filter, const struct sieve_context *context,
                     uint32_t index)
{
    const struct nic_header *header = &filter->header;

    return !(header->needs & ~context->facts) && (!context->is_payload || index < filter->latest) &&
           has_port(header->source_ports, filter->source_ports, context->ports[0]) &&
           has_port(header->destination_ports, filter->destination_ports, context->ports[1]);
}

/* Whether one of the hits triggers the filter at that index. */
static bool triggers(const struct nic_group *group, const uint32_t *hits, const uint32_t *end,
                     uint32_t index, uint32_t filter)
{
    for (; hits < end; hits++) {
        if (WEIR_HIT_INDEX(*hits) != index)
            continue;
        struct weir_span candidates =
            tables.output[group->outputs.first + WEIR_HIT_STATE(*hits) - group->first_accepting]
                .candidates;
        for (uint32_t i = 0; i < candidates.count; i++)
            if (tables.candidate[candidates.first + i].filter == filter)
                return true;
    }
    return false;
}

/* Of the filters that `one` triggers, `other` must trigger those that fit the context, or all if
 * there is none. Returns their number. */
static uint32_t assert_covered(const struct nic_group *group, const struct sieve_context *context,
                               const uint32_t *one, const uint32_t *one_end, const uint32_t *other,
                               const uint32_t *other_end)
{
    uint32_t count = 0;

    for (; one < one_end; one++) {
        uint32_t index = WEIR_HIT_INDEX(*one);
        struct weir_span candidates =
            tables.output[group->outputs.first + WEIR_HIT_STATE(*one) - group->first_accepting]
                .candidates;

        for (uint32_t i = 0; i < candidates.count; i++) {
            uint32_t filter = tables.candidate[candidates.first + i].filter;

            if (!context || concerns(&tables.filter[filter], context, index)) {
                assert_true(triggers(group, other, other_end, index, filter));
                count++;
            }
        }
    }
    return count;
}

/* Each piece has an allocation, for the sanitizer. */
static uint32_t compare_stream(const struct nic_group *group, const struct sieve *sieve,
                               const uint8_t *stream, uint32_t length)
{
    static const uint32_t PORTS[] = {1, 2, 3, 66, 67, 8193, 8194};
    uint32_t service = random_below(NIC_SERVICES);
    uint32_t others = service ? ~(NIC_MAY_CARRY - 1) ^ NIC_MAY_CARRY << service : 0;
    struct sieve_context context = {
        .facts = ~(others | (random_below(2) ? WEIR_FACT_TO_SERVER : WEIR_FACT_TO_CLIENT)),
        .ports = {PORTS[random_below(7)], PORTS[random_below(7)]}};
    struct weir_scan walked = {tables.half + group->transitions.first, group->first_accepting, 0,
                               0};
    struct weir_scan sifted = walked;
    uint32_t expected[WEIR_MOST_HITS], actual[WEIR_MOST_HITS], found = 0;

    for (uint32_t at = 0, size; at < length; at += size) {
        size = random_below(4) ? 1 + random_below(1u << random_below(13)) : WEIR_PIECE;
        size = WEIR_MIN(size, length - at);
        /* NOLINTNEXTLINE(clang-analyzer-optin.portability.UnixAPI): the size is at least 1. */
        uint8_t *piece = memcpy(malloc(size), stream + at, size);

        context.is_payload = random_below(2);
        walked.next_hit = expected;
        sifted.next_hit = actual;
        weir_scan_lane(&walked, piece, 0, size);
        sieves_scan(sieve, &sifted, &context, piece, size);
        free(piece);
        found +=
            assert_covered(group, &context, expected, walked.next_hit, actual, sifted.next_hit);
        assert_covered(group, NULL, actual, sifted.next_hit, expected, walked.next_hit);
    }
    return found;
}

static void compare(uint32_t transport)
{
    static uint8_t stream[STREAM_BYTES];
    uint32_t found = 0;

    if (!sieves[0])
        skip();
    for (int i = 0; i < STREAMS; i++) {
        uint32_t length = 1 + random_below(STREAM_BYTES >> random_below(4) * 3);

        write_stream(stream, length, tables.lexicon[transport].literals);
        found += compare_stream(&tables.group[transport], sieves[i % 2], stream, length);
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
        nic_tables_open(&tables, image.start, image.size) || !sieves_make(&tables, &sieves[0]) ||
        !sieves_make_narrow(&tables, &sieves[1]))
        return EXIT_FAILURE;
    return cmocka_run_group_tests(tests, NULL, NULL);
}
