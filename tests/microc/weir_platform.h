/* A platform shaped like the card: frames in two parts, small pieces, and cooperative threads.
 * Its primitives are functions, so the code budget counts each as one call. */
#ifndef WEIR_TEST_PLATFORM_H
#define WEIR_TEST_PLATFORM_H

#include <stddef.h>

#include "p4src/dpi_headers.h"

/* The region check makes these address spaces. */
#ifndef WEIR_MEM
#define WEIR_MEM
#define WEIR_LOCAL
#endif

#define WEIR_RARELY(condition) (condition)
#define WEIR_LANES 4
#define WEIR_PIECE 256u
#define WEIR_PATIENCE 20000

#define WEIR_FRAME_SPLIT 888u

struct weir_frame {
    WEIR_MEM uint8_t *front;
    WEIR_MEM uint8_t *back;
    uint32_t length;
    uint32_t seconds;
    int bad_checksum;
};

#define weir_frame_length(frame) ((frame)->length)
#define weir_frame_seconds(frame) ((frame)->seconds)
#define weir_frame_checksums_hold(frame, request, end) ((void)(end), !(frame)->bad_checksum)
WEIR_MEM uint8_t *weir_frame_bytes(const WEIR_LOCAL struct weir_frame *frame, uint32_t offset);
uint32_t weir_frame_run(const WEIR_LOCAL struct weir_frame *frame, uint32_t offset);

uint32_t weir_test_and_set(WEIR_MEM uint32_t *word, uint32_t bits);
void weir_clear_bits(WEIR_MEM uint32_t *word, uint32_t bits);
uint32_t weir_fetch_and_add(WEIR_MEM uint32_t *word, uint32_t amount);
void weir_increment(WEIR_MEM uint64_t *counter);
void weir_yield(void);

void weir_copy(WEIR_MEM void *to, const WEIR_MEM void *from, uint32_t length);
int weir_differ(const WEIR_MEM void *a, const WEIR_MEM void *b, uint32_t length);
void weir_zero(WEIR_MEM void *to, uint32_t length);
uint32_t weir_hash(const WEIR_MEM uint32_t *words, const WEIR_MEM uint32_t *secret);

#endif
