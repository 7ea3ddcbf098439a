/* The Agilio's platform. microc/platform.h says what each name means. */
#ifndef WEIR_NFP_PLATFORM_H
#define WEIR_NFP_PLATFORM_H

#include <nfp.h>
#include <stddef.h>
#include <stdint.h>

#include "p4src/dpi_headers.h"

#define WEIR_MEM __mem40
#define WEIR_LOCAL __lmem
#define WEIR_RARELY(condition) (condition)
#define WEIR_LANES 4
#define WEIR_PIECE 256u
#define WEIR_PATIENCE 1000

/* An offset counts from `front` before the split, and from `back` after it. */
struct weir_frame {
    WEIR_MEM uint8_t *front;
    WEIR_MEM uint8_t *back;
    uint32_t split;
    uint32_t length;
};

/* The frame is what follows the first `skipped` bytes of the thread's packet. */
void weir_frame_open(WEIR_LOCAL struct weir_frame *frame, uint32_t skipped);

#define weir_frame_length(frame) ((frame)->length)
#define weir_frame_seconds(frame) ((void)(frame), weir_seconds())
WEIR_MEM uint8_t *weir_frame_bytes(const WEIR_LOCAL struct weir_frame *frame, uint32_t offset);
uint32_t weir_frame_run(const WEIR_LOCAL struct weir_frame *frame, uint32_t offset);
int weir_frame_checksums_hold(const WEIR_LOCAL struct weir_frame *frame,
                              const WEIR_LOCAL struct weir_dpi_request *request, uint32_t end);
uint32_t weir_seconds(void);

uint32_t weir_test_and_set(WEIR_MEM uint32_t *word, uint32_t bits);
void weir_clear_bits(WEIR_MEM uint32_t *word, uint32_t bits);
uint32_t weir_fetch_and_add(WEIR_MEM uint32_t *word, uint32_t amount);
void weir_increment(WEIR_MEM uint64_t *counter);
void weir_yield(void);

void weir_copy(WEIR_MEM void *to, const WEIR_MEM void *from, uint32_t length);
int weir_differ(const WEIR_MEM void *a, const WEIR_MEM void *b, uint32_t length);
void weir_zero(WEIR_MEM void *to, uint32_t length);
uint32_t weir_hash(const WEIR_MEM uint32_t *words, const WEIR_MEM uint32_t *secret);

#define weir_lanes_begin(scan, bytes, lanes, stride, steps) \
    weir_lanes_start((scan)->transitions, (scan)->state, bytes, lanes, stride, steps)
#define weir_lane_next(lane, transitions, state, byte) \
    ((void)(transitions), weir_lanes_state((uint32_t)(lane)))
void weir_lanes_start(const WEIR_MEM uint16_t *transitions, uint32_t state,
                      const WEIR_MEM uint8_t *bytes, uint32_t count, uint32_t stride,
                      uint32_t steps);
uint32_t weir_lanes_state(uint32_t lane);

#endif
