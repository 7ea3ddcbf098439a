#ifndef WEIR_DPDK_COMPLAIN_H
#define WEIR_DPDK_COMPLAIN_H

#include <stdbool.h>

/* Writes one line to standard error. Always false, so that a failing step can return it. */
bool complain(const char *format, ...) __attribute__((format(printf, 1, 2)));

#endif
