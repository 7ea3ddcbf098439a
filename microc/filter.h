/* Decides whether bytes are worth the host's time. It may say yes too often, never too rarely. */
#ifndef WEIR_MICROC_FILTER_H
#define WEIR_MICROC_FILTER_H

#include "microc/dpi.h"

/* One pass of the classifiers and the filter over the payload if `views` has PACKET, or else over
 * the window's new bytes in the store. With both PACKET and STREAM, the payload must be exactly
 * those bytes, and the side's watch must be current. A suspect leaves the job at
 * WEIR_STAGE_SUSPECT. The message also gets a cause if it would be one under another protocol, or
 * with more gates open. */
void weir_examine(weir_job_ptr job, uint32_t views);

/* If not, the next pass over the stream begins with its stored history. */
#define WEIR_WATCH_IS_CURRENT(job) ((job)->own->watch.edition == (job)->bank->edition)

/* The tables for the packet's transport protocol. */
const WEIR_MEM struct nic_group *weir_group(weir_job_ptr job);

/* Forgets the bytes before `at`, where the stream now goes on. */
void weir_watch_restart(weir_job_ptr job, weir_watch_ptr watch, uint32_t at);

#endif
