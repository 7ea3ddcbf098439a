/* A filter for a few literals, as Hyperscan's Teddy. Each literal has one of eight bits. Both
 * halves of each of four bytes are looked up in tables of 16, and a bit that all have is a hit. */
#ifndef WEIR_HOST_NIBBLES_H
#define WEIR_HOST_NIBBLES_H

#include <stdbool.h>

#include "host_fullmatch/sifting.h"

#define NIBBLED_BYTES 4u

/* Begins zeroed. */
struct nibbles {
    uint8_t low[NIBBLED_BYTES][16];
    uint8_t high[NIBBLED_BYTES][16];
};

/* Literals are numbered from 0, and `text` is in lower case when `nocase`. */
void nibbles_add(struct nibbles *nibbles, uint32_t number, const uint8_t *text, uint32_t length,
                 bool nocase);

/* Tries the first `span` positions for the literals with a `wanted` bit. Returns how many it has
 * listed. */
uint32_t nibbles_sift(const struct nibbles *nibbles, uint8_t wanted, const uint8_t *bytes,
                      uint32_t span, uint16_t *hits);

/* The same without vector instructions. */
uint32_t nibbles_sift_plainly(const struct nibbles *nibbles, uint8_t wanted, const uint8_t *bytes,
                              uint32_t span, uint16_t *hits);

#endif
