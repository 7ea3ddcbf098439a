/* Runs an automaton over bytes. */
#ifndef WEIR_MICROC_SCAN_H
#define WEIR_MICROC_SCAN_H

#include "microc/platform.h"

/* A hit is an accepting state and the index of the byte that led to it. */
#define WEIR_HIT(state, index) ((state) << 16 | (index))
#define WEIR_HIT_STATE(hit) ((hit) >> 16)
#define WEIR_HIT_INDEX(hit) ((hit)&0xffffu)

struct weir_scan {
    const WEIR_MEM uint16_t *transitions;
    uint32_t first_accepting;
    WEIR_SCAN_STATE state;
    WEIR_MEM uint32_t *next_hit;
};

/* Scans bytes[from, to) one after another. Right for any automaton. */
void weir_scan_lane(WEIR_LOCAL struct weir_scan *scan, const WEIR_MEM uint8_t *bytes, uint32_t from,
                    uint32_t to);

/* Scans at most WEIR_PIECE bytes in lanes, for an automaton whose state depends only on the last
 * NIC_LITERAL_BYTES. Hits come in no order, and one may repeat or be a lesser twin of another. */
void weir_scan_lanes(WEIR_LOCAL struct weir_scan *scan, const WEIR_MEM uint8_t *bytes,
                     uint32_t length);

#endif
