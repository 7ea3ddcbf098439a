/* Which of a flow's bytes go to the host's protocol parsers. */
#ifndef WEIR_MICROC_STEERING_H
#define WEIR_MICROC_STEERING_H

#include "microc/dpi.h"

/* Makes the filtered packet a suspect if the host needs it: for a parser, or to keep its order. */
void weir_steer(weir_job_ptr job);

/* For a side's first packet under a bank, whose rules may inspect more protocols than the last. */
void weir_meet_bank(weir_job_ptr job);

/* Takes the steering of a verdict. Needs both locks. */
void weir_obey(weir_job_ptr job);

#endif
