#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <rte_common.h>

#include "host_fullmatch/bloom.h"
#include "host_fullmatch/nibbles.h"

#define ROUNDS (2 * SIFTED_BYTES)

static uint8_t bytes[SIFTED_BYTES + SIFTED_EXCESS];
static uint16_t hits[SIFTED_BYTES], plain_hits[SIFTED_BYTES];

static uint32_t next_random(void)
{
    static uint64_t state = 1;
    state = state * 6364136223846793005u + 1442695040888963407u;
    return state >> 32;
}

/* Three bits in four are set, or all bits are fair and an eighth of the bytes are zeros. */
static void fill(void *memory, size_t size, bool is_table)
{
    for (uint8_t *byte = memory; size > 0; size--, byte++) {
        uint32_t random = next_random();
        *byte = is_table ? random | random >> 8 : random >> 8 & 7 ? random : 0;
    }
}

static void the_vector_and_plain_blooms_agree(void **state)
{
    (void)state;
    uint32_t words[256], total = 0;
    for (uint32_t round = 0; round < ROUNDS; round++) {
        fill(words, sizeof words, true);
        fill(bytes, sizeof bytes, false);
        const struct bloom bloom = {words, 1 + round % 3, 1 + next_random() % 8,
                                    1 + next_random() % LONGEST_STRIDE};
        uint32_t span = 1 + round % SIFTED_BYTES;
        uint32_t count = bloom_sift(&bloom, bytes, span, hits);
        assert_int_equal(count, bloom_sift_plainly(&bloom, bytes, span, plain_hits));
        assert_memory_equal(hits, plain_hits, count * sizeof *hits);
        total += count;
    }
    assert_true(total > ROUNDS);
}

static void the_vector_and_plain_nibbles_agree(void **state)
{
    (void)state;
    uint32_t total = 0;
    for (uint32_t round = 0; round < ROUNDS; round++) {
        struct nibbles nibbles;
        fill(&nibbles, sizeof nibbles, true);
        fill(bytes, sizeof bytes, false);
        uint32_t span = 1 + round % SIFTED_BYTES;
        uint8_t wanted = next_random();
        uint32_t count = nibbles_sift(&nibbles, wanted, bytes, span, hits);
        assert_int_equal(count, nibbles_sift_plainly(&nibbles, wanted, bytes, span, plain_hits));
        assert_memory_equal(hits, plain_hits, count * sizeof *hits);
        total += count;
    }
    assert_true(total > ROUNDS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_vector_and_plain_blooms_agree),
        cmocka_unit_test(the_vector_and_plain_nibbles_agree),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
