/* A pass: some views of the bytes [from, to), which an automaton reads in pieces. */
#ifndef WEIR_MICROC_PASS_H
#define WEIR_MICROC_PASS_H

#include "microc/dpi.h"

/* Covers the window's new bytes if `views` has STREAM, or else the payload. They are read from the
 * frame if it has PACKET, or else from the store. */
void weir_pass_begin(weir_job_ptr job, uint32_t views);

/* Where the bytes that a window has before its new ones begin. */
#define WEIR_HISTORY_FROM(job) WEIR_LATER((job)->message->window_from, (job)->own->kept_from)

/* Runs `job->scan` over one piece from `at`. Returns its length; its hits are in the scratch, and
 * end with a 0, which is no hit. */
uint32_t weir_pass_scan(weir_job_ptr job, uint32_t at, int in_lanes);

#endif
