#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <rte_common.h>

#include "host_fullmatch/bloom.h"

static uint32_t next_random(void)
{
    static uint64_t state = 1;
    state = state * 6364136223846793005u + 1442695040888963407u;
    return state >> 32;
}

static void the_vector_and_plain_ways_agree(void **state)
{
    (void)state;
    uint32_t words[256];
    uint8_t bytes[MOST_SIFTED_BYTES];
    uint64_t seen = 0;
    for (uint32_t round = 0; round < 3 * SIFTED_POSITIONS * 8; round++) {
        for (size_t i = 0; i < RTE_DIM(words); i++)
            words[i] = next_random();
        for (size_t i = 0; i < sizeof bytes; i++)
            bytes[i] = next_random();
        const struct bloom bloom = {words, 1 + round % 3, 1 + next_random() % 8,
                                    1 + next_random() % LONGEST_STRIDE};
        uint32_t positions = 1 + round % SIFTED_POSITIONS;
        uint64_t hits = bloom_sift(&bloom, bytes, positions);
        assert_int_equal(hits, bloom_sift_plainly(&bloom, bytes, positions));
        seen |= hits;
    }
    assert_int_equal(seen, UINT64_MAX);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_vector_and_plain_ways_agree)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
