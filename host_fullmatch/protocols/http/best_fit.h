#ifndef WEIR_HOST_HTTP_BEST_FIT_H
#define WEIR_HOST_HTTP_BEST_FIT_H

#include <stdint.h>

#define NO_FIT '?'

/* The one byte that a Windows server may take a character for. */
uint8_t best_fit(uint32_t code_point);

#endif
