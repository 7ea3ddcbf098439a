#ifndef WEIR_FUZZ_CHECK_H
#define WEIR_FUZZ_CHECK_H

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(condition)                                                                    \
    do {                                                                                    \
        if (!(condition)) {                                                                 \
            (void)fprintf(stderr, "%s:%d: not true: %s\n", __FILE__, __LINE__, #condition); \
            abort();                                                                        \
        }                                                                                   \
    } while (0)

/* In a block of its own size, so that ASan sees any access beyond it. */
static inline uint8_t *exact_copy(const void *bytes, size_t size)
{
    uint8_t *copy = malloc(size); /* NOLINT(clang-analyzer-optin.portability.UnixAPI) */

    CHECK(copy);
    return size ? memcpy(copy, bytes, size) : copy;
}

#endif
