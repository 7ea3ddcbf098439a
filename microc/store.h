/* The stream store: each side's recent and early bytes, in blocks from one pool. */
#ifndef WEIR_MICROC_STORE_H
#define WEIR_MICROC_STORE_H

#include "microc/dpi.h"

/* The most that one side may span, from its oldest kept byte to its furthest early one. */
#define WEIR_STORE_SPAN 0x400000u

/* A side that holds no more than this is orderly: a window and a segment, wherever they fall. */
#define WEIR_ORDERLY_BLOCKS 8u

/* A block that is in no side's list, or 0 if the pool is empty. */
uint32_t weir_store_take_block(weir_job_ptr job);
void weir_store_return_block(weir_job_ptr job, uint32_t number);

/* The stored byte at `at` and, behind it, the rest of its block. Null if there is no such block. */
WEIR_MEM uint8_t *weir_store_bytes(weir_job_ptr job, uint32_t at);

#define WEIR_BLOCK_OFFSET(side, at) (((at) - (side)->origin) % WEIR_BLOCK_BYTES)
#define WEIR_STORE_RUN(job, at) (WEIR_BLOCK_BYTES - WEIR_BLOCK_OFFSET((job)->own, at))

/* Whether the payload, from `from` on, differs from bytes that the side already has. */
int weir_store_contradicts(weir_job_ptr job, uint32_t from);

/* Adds the payload's bytes that the side lacks. False, with part stored, if the pool is empty. */
int weir_store_payload(weir_job_ptr job);

/* Where the early bytes (or with `present` false, the hole) that begin at `at` end. */
uint32_t weir_store_run_end(weir_job_ptr job, uint32_t at, int present);

/* Turns the bytes in order back into early ones, before the edge is moved back. */
void weir_store_make_early(weir_job_ptr job);

void weir_store_free_before(weir_job_ptr job, weir_side_ptr side, uint32_t at);
void weir_store_free_all(weir_job_ptr job, weir_side_ptr side);

#endif
