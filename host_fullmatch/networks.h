/* The IPv4 networks in which some rule is filed by its addresses. Most addresses lie in none, and
 * one bit then spares a search through thousands of slices. */
#ifndef WEIR_HOST_NETWORKS_H
#define WEIR_HOST_NETWORKS_H

#include <stdbool.h>

#include "host_fullmatch/database.h"

#define NETWORK_HOST_BITS 14

/* Begins zeroed. */
struct networks {
    uint8_t bits[(1u << (32 - NETWORK_HOST_BITS)) / 8];
};

void networks_fill(struct networks *networks, const struct db_image *db);

static inline bool networks_have(const struct networks *networks, uint32_t address)
{
    uint32_t network = address >> NETWORK_HOST_BITS;
    return networks->bits[network / 8] >> network % 8 & 1;
}

#endif
