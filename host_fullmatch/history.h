/* A cache of the last bytes of the directions that were inspected lately. It saves fetches. */
#ifndef WEIR_HOST_HISTORY_H
#define WEIR_HOST_HISTORY_H

#include <stddef.h>

#include "p4src/dpi_headers.h"

struct history;

/* Takes at most `bytes`. NULL when memory is out. */
struct history *history_open(size_t bytes);
void history_close(struct history *history);

void history_prefetch(const struct history *history, const struct weir_host *header);

/* How many bytes are kept from the start of the header's window on, and where. */
uint32_t history_find(const struct history *history, const struct weir_host *header,
                      const uint8_t **bytes);

/* Keeps the end of `bytes`, which end where the header's window does. */
void history_keep(struct history *history, const struct weir_host *header, const uint8_t *bytes,
                  uint32_t length);

#endif
