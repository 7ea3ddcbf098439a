/* Usage: PROGRAM TABLES. Runs every test, and stops at the first failure. */
#include <stdio.h>
#include <stdlib.h>

#include "tests/microc/rig.h"

#define MOST_TESTS 128

static struct {
    const char *name;
    void (*run)(void);
} tests[MOST_TESTS];
static int test_count;
static uint32_t random_state;

void check_failed(const char *file, int line, const char *condition)
{
    printf("%s:%d: not true: %s\n", file, line, condition);
    exit(EXIT_FAILURE);
}

void add_test(const char *name, void (*run)(void))
{
    CHECK(test_count < MOST_TESTS);
    tests[test_count].name = name;
    tests[test_count++].run = run;
}

uint32_t random_below(uint32_t limit)
{
    random_state ^= random_state << 13;
    random_state ^= random_state >> 17;
    random_state ^= random_state << 5;
    return random_state % limit;
}

int main(int count, char **arguments)
{
    CHECK(count == 2);
    load_tables(arguments[1]);
    for (int i = 0; i < test_count; i++) {
        printf("%s\n", tests[i].name);
        random_state = 0x9e3779b9u;
        tests[i].run();
        stop_engine();
    }
    printf("%d passed, 0 failed\n", test_count);
    return test_count ? EXIT_SUCCESS : EXIT_FAILURE;
}
