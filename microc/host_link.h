/* The extern's side of the three messages. */
#ifndef WEIR_MICROC_HOST_LINK_H
#define WEIR_MICROC_HOST_LINK_H

#include "microc/dpi.h"

/* Finishes the message as a suspect about the job's own side, and pins what it may fetch. */
void weir_send_suspect(weir_job_ptr job);

/* Fills the frame from the store and sends it back. */
void weir_answer_fetch(weir_job_ptr job);

/* Finds a verdict's flow, and applies the verdict to it in its turn and to the result.
 * Returns 0, or the cause for which its frame fails. */
uint32_t weir_accept_verdict(weir_job_ptr job);

#endif
