/* A sieve's first step with AVX-512: Bloom filters so small that one instruction reads them for 64
 * places at once.
 *
 * A plane has eight, its buckets, each a bit of every entry. A bucket passes a place if each of the
 * plane's tables has its bit at a hash of the bytes there. The cost grows with the literals, so
 * they are divided into parts by their relevance, and a piece meets only the parts that it must. */
#ifndef WEIR_DPDK_SIEVE_PLANES_H
#define WEIR_DPDK_SIEVE_PLANES_H

#include "targets/dpdk/sieve_tables.h"

#define PLANE_TABLES 6
#define PLANE_ENTRIES 128u
#define PLANE_BUCKETS 8u
/* The buckets of a plane for shorter keys that are for tiny ones. */
#define PLANE_TINY_BUCKETS 0xe0u
#define PLANES_IN_A_PART 16
#define PLANES_PORT_SLOTS 8192u
/* The bytes that are sifted together. */
#define PLANES_STEP (2 * SIEVE_BLOCK)

struct plane {
    _Alignas(64) uint8_t tables[PLANE_TABLES][PLANE_ENTRIES];
};

enum plane_kind {
    FOR_LONG_KEYS,
    FOR_SHORTER_KEYS,
    PLANE_KINDS
};

/* How many of the last bytes each table's hash depends on. */
static const uint8_t PLANE_SPANS[PLANE_KINDS][PLANE_TABLES] = {{3, 4, 5, 6, 6, 6},
                                                               {1, 2, 2, 3, 4, 4}};

struct planes_part {
    struct plane *planes; /* Those for long keys come first. */
    uint32_t counts[PLANE_KINDS];
};

struct sieve_planes {
    struct planes_part everywhere[NIC_SERVICES]; /* Some may share the planes of the first. */
    struct planes_part near_a_start;             /* Its literals end within PLANES_STEP of one. */
    uint32_t port_parts;
    uint16_t part_of_port[PLANES_PORT_SLOTS]; /* 0 is an empty one. */
    struct planes_part by_port[];
};

/* Whether the processor has the instructions, and so few literals are relevant everywhere that
 * planes are faster than pairs. */
bool sieve_planes_suit(const struct sieve_purpose *purpose, struct sieve_literals literals);

/* Null without memory. */
struct sieve_planes *sieve_planes_make(const struct sieve_purpose *purpose,
                                       struct sieve_literals literals);
void sieve_planes_free(struct sieve_planes *planes);

/* The entry of each table that a window leads to. */
void sieve_planes_hash(uint64_t window, enum plane_kind kind, uint8_t entries[PLANE_TABLES]);

/* Returns the number of places. */
uint32_t sieve_planes_sift(const struct sieve *sieve, const struct sieve_context *context,
                           struct sieve_work *work, uint64_t window, const uint8_t *bytes,
                           uint32_t length);

#endif
