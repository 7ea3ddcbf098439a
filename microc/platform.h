/* The extern's only contact with a machine. Each target has a weir_platform.h that defines:
 *
 *   WEIR_MEM       qualifies memory outside the thread: tables, flows, frames and scratch
 *   WEIR_LOCAL     qualifies the thread's local memory
 *   WEIR_LANES     how many parts of a payload are scanned side by side
 *   WEIR_PIECE     the most bytes scanned at once; scratch takes four bytes for each
 *   WEIR_RARELY(c) is c, and says that it is seldom true
 *   WEIR_PATIENCE  how often a verdict yields to an earlier one before that counts as lost
 *
 *   struct weir_frame, the packet from its Ethernet header on (a fetch: its body), with
 *     uint32_t weir_frame_length(frame)
 *     WEIR_MEM uint8_t *weir_frame_bytes(frame, offset)
 *     uint32_t weir_frame_run(frame, offset)        bytes that are contiguous from there
 *     uint32_t weir_frame_seconds(frame)
 *     int weir_frame_checksums_hold(frame, request, end)
 *
 *   uint32_t weir_test_and_set(word, bits)          atomic; returns the word as it was
 *   void weir_clear_bits(word, bits)                atomic
 *   uint32_t weir_fetch_and_add(word, amount)       atomic; returns the word as it was
 *   void weir_increment(WEIR_MEM uint64_t *)        atomic
 *   void weir_yield(void)
 *
 *   void weir_copy(to, from, length), int weir_differ(a, b, length), void weir_zero(to, length)
 *   uint32_t weir_hash(words, secret)               keyed; see flow_key.h
 *
 * It may also define both of these, to overlap the lanes' reads or keep rows in faster memory:
 *   void weir_lanes_begin(scan, bytes, lanes, stride, steps)
 *       lane 0 starts in scan->state, and the others in 0
 *   uint32_t weir_lane_next(lane, transitions, state, byte)
 *       called for each lane in turn, at most `steps` times
 *
 * Or it may find literals in a way of its own, by defining:
 *   void weir_find_literals(job, bytes, length)
 *       in place of weir_scan_lanes; it may leave out hits that a literal's nic_relevance excludes
 *   WEIR_SCAN_STATE    the unsigned type of what that remembers, which is 0 at the start
 *   WEIR_BANK_EXTRAS   the members of a bank that it needs
 *
 * If one thread owns the engine, it may spare most packets the hash and the bucket:
 *   uint32_t weir_frame_likely_flow(frame)          any handle that is in use, or 0
 *
 * If the filter runs on the host's processors, it may leave a direction that spills to the host
 * alone: WEIR_UNFILTERED_BYTES    for this many bytes
 *
 * It may compare flow keys in a way of its own, with weir_keys_differ(a, b).
 */
#ifndef WEIR_MICROC_PLATFORM_H
#define WEIR_MICROC_PLATFORM_H

#include "weir_platform.h"

#ifndef weir_find_literals
#define weir_find_literals(job, bytes, length) weir_scan_lanes(&(job)->scan, bytes, length)
#define WEIR_SCAN_STATE uint32_t
#endif

#ifndef weir_frame_likely_flow
#define weir_frame_likely_flow(frame) 0u
#endif

#ifndef WEIR_UNFILTERED_BYTES
#define WEIR_UNFILTERED_BYTES 0u
#endif

#ifndef weir_keys_differ
#define weir_keys_differ(a, b) weir_differ(a, b, WEIR_KEY_WORDS * sizeof(uint32_t))
#endif

#define WEIR_TABLE WEIR_MEM
#include "dfa_compiler/classifier_layout.h"
#include "dfa_compiler/inspection.h"
#include "dfa_compiler/nic_layout.h"
#include "microc/features.h"
#include "p4src/constants.h"
#include "p4src/dpi_headers.h"

#endif
