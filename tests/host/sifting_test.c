#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <rte_common.h>

#include "host_fullmatch/bloom.h"
#include "host_fullmatch/glimpses.h"
#include "host_fullmatch/nibbles.h"
#include "host_fullmatch/pattern.h"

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

static void a_glimpse_matches_its_literal_and_not_a_changed_one(void **state)
{
    (void)state;
    for (uint32_t round = 0; round < ROUNDS; round++) {
        uint64_t glimpses[GLIMPSES_AT_ONCE];
        uint32_t key = round % 8, changed = next_random() % (1u << GLIMPSES_AT_ONCE);
        fill(bytes, 32, false);
        for (uint32_t i = 0; i < GLIMPSES_AT_ONCE; i++) {
            uint32_t key_at = next_random() % (key + 1), length = key_at + 1 + next_random() % 8;
            glimpses[i] = glimpse_of_literal(bytes + key - key_at, length, key_at) ^
                          (changed >> i & 1) << 8 * GLIMPSED_BEFORE;
        }
        uint64_t seen = glimpse_at(bytes + key, key);
        assert_int_equal(glimpses_match(glimpses, seen), (uint8_t)~changed);
        assert_int_equal(glimpses_match_plainly(glimpses, seen), (uint8_t)~changed);
    }
}

/* The decoys have the three bytes that the vectors test. */
static void a_pattern_is_found_at_each_start_and_not_beyond(void **state)
{
    (void)state;
    const struct pattern pattern = {(const uint8_t *)"abcde", 5, true};
    for (size_t starts = 1; starts < 200; starts++) {
        for (size_t place = 0; place <= starts; place++) {
            for (size_t i = 0; i < starts + pattern.length; i++)
                bytes[i] = i % 100 < 5 ? "a-c-e"[i % 100] : '-';
            for (size_t i = 0; i < pattern.length; i++)
                bytes[place + i] = "aBCdE"[i];
            assert_int_equal(pattern_find(&pattern, bytes, starts), place);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_vector_and_plain_blooms_agree),
        cmocka_unit_test(the_vector_and_plain_nibbles_agree),
        cmocka_unit_test(a_glimpse_matches_its_literal_and_not_a_changed_one),
        cmocka_unit_test(a_pattern_is_found_at_each_start_and_not_beyond),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
