#include "microc/scan.h"

/* A lane that starts cold has the right state after this many bytes and one more. */
#define OVERLAP (NIC_LITERAL_BYTES - 1)

/* Below this the lanes would do little but warm up. */
#define FEWEST_BYTES (OVERLAP + 2 * WEIR_LANES)

#define NEXT(transitions, state, byte) ((transitions)[(state) << 8 | (byte)])

/* A platform whose loads are slow fetches for these loops: see platform.h. */
#ifndef weir_lanes_begin
#define weir_lanes_begin(scan, bytes, lanes, stride, steps) ((void)0)
#define weir_lane_next(lane, transitions, state, byte) NEXT(transitions, state, byte)
#endif

void weir_scan_lane(WEIR_LOCAL struct weir_scan *scan, const WEIR_MEM uint8_t *bytes, uint32_t from,
                    uint32_t to)
{
    const WEIR_MEM uint16_t *transitions = scan->transitions;
    WEIR_MEM uint32_t *next_hit = scan->next_hit;
    uint32_t first_accepting = scan->first_accepting;
    uint32_t state = scan->state;

    weir_lanes_begin(scan, bytes + from, 1, 0, to - from);
    for (; from < to; from++) {
        state = weir_lane_next(0, transitions, state, bytes[from]);
        if (WEIR_RARELY(state >= first_accepting))
            *next_hit++ = WEIR_HIT(state, from);
    }
    scan->state = state;
    scan->next_hit = next_hit;
}

void weir_scan_lanes(WEIR_LOCAL struct weir_scan *scan, const WEIR_MEM uint8_t *bytes,
                     uint32_t length)
{
    uint32_t done = 0;

    if (length >= FEWEST_BYTES) {
        const WEIR_MEM uint16_t *transitions = scan->transitions;
        WEIR_MEM uint32_t *next_hit = scan->next_hit;
        uint32_t first_accepting = scan->first_accepting;
        size_t stride = (length - OVERLAP) / WEIR_LANES;
        size_t states[WEIR_LANES];
        size_t lane;
        size_t step;

        for (lane = 0; lane < WEIR_LANES; lane++)
            states[lane] = lane ? 0 : scan->state;
        weir_lanes_begin(scan, bytes, WEIR_LANES, stride, stride + OVERLAP);
        for (step = 0; step < stride + OVERLAP; step++) {
            for (lane = 0; lane < WEIR_LANES; lane++) {
                size_t index = lane * stride + step;

                states[lane] = weir_lane_next(lane, transitions, states[lane], bytes[index]);
                if (WEIR_RARELY(states[lane] >= first_accepting))
                    *next_hit++ = WEIR_HIT(states[lane], index);
            }
        }
        scan->state = states[WEIR_LANES - 1];
        scan->next_hit = next_hit;
        done = WEIR_LANES * stride + OVERLAP;
    }
    weir_scan_lane(scan, bytes, done, length);
}
