/* -fsanitize=thread makes the compiler call these before each load and store. Linked in place of
 * the sanitizer's runtime, they switch threads at every memory access of the engine. */
#include "microc/platform.h"

/* NOLINTBEGIN(bugprone-reserved-identifier) */
#define SWITCH_AT(access)               \
    void __tsan_##access(void *address) \
    {                                   \
        (void)address;                  \
        weir_yield();                   \
    }
#define SWITCH_AT_SIZE(size) SWITCH_AT(read##size) SWITCH_AT(write##size)

SWITCH_AT_SIZE(1)
SWITCH_AT_SIZE(2)
SWITCH_AT_SIZE(4)
SWITCH_AT_SIZE(8)
SWITCH_AT(func_entry)

void __tsan_func_exit(void)
{
}

void __tsan_init(void)
{
}
/* NOLINTEND(bugprone-reserved-identifier) */
