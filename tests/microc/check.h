/* These tests also run cross-compiled, where there is no test library. */
#ifndef WEIR_TEST_CHECK_H
#define WEIR_TEST_CHECK_H

#include <stdint.h>

#define CHECK(condition) ((condition) ? (void)0 : check_failed(__FILE__, __LINE__, #condition))

/* Defines a test, and adds it to those that main runs. */
#define TEST(name)                                            \
    static void name(void);                                   \
    __attribute__((constructor)) static void add_##name(void) \
    {                                                         \
        add_test(#name, name);                                \
    }                                                         \
    static void name(void)

_Noreturn void check_failed(const char *file, int line, const char *condition);
void add_test(const char *name, void (*run)(void));

/* Seeded anew for each test. */
uint32_t random_below(uint32_t limit);

#endif
