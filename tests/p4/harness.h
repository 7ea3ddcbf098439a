#ifndef WEIR_TESTS_P4_HARNESS_H
#define WEIR_TESTS_P4_HARNESS_H

#include <stddef.h>

void harness_print_bytes(const void *bytes, size_t size);

#endif
