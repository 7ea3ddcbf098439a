/* Keeps room in the stream store's pool. */
#ifndef WEIR_MICROC_PRESSURE_H
#define WEIR_MICROC_PRESSURE_H

#include "microc/dpi.h"

/* Remembers the job's flow if it now holds the most. */
void weir_note_weight(weir_job_ptr job);

/* When the pool is 90% full, takes the blocks of one flow. The job must hold no flow. */
void weir_relieve_pressure(weir_job_ptr job);

/* Looks at a few flows for an idle one whose scan will never end, and empties it. */
void weir_free_an_idle_flow(weir_job_ptr job);

#endif
