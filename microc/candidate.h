/* The filter's middle stages: whether a triggered rule fits the packet, and its place in it. */
#ifndef WEIR_MICROC_CANDIDATE_H
#define WEIR_MICROC_CANDIDATE_H

#include "microc/dpi.h"

#define WEIR_REACH_STAGE(job, name)           \
    do {                                      \
        if ((job)->stage < WEIR_STAGE_##name) \
            (job)->stage = WEIR_STAGE_##name; \
    } while (0)

#define WEIR_NO_BYTE 0x100u

/* The byte at a stream position, or WEIR_NO_BYTE if the pass cannot see it. */
uint32_t weir_byte_at(weir_job_ptr job, uint32_t at);

/* The number that a source other than START and TRIGGER gives; of a header, one byte. */
uint32_t weir_header_value(weir_job_ptr job, uint32_t source, uint32_t offset);

/* Arms each of the output's candidates that can match with its trigger ending at `end`. */
void weir_consider(weir_job_ptr job, const WEIR_MEM struct nic_output *output, uint32_t end);

#endif
