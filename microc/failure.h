/* What happens to a packet that cannot be vouched for, and to its flow.
 *
 * Failing closed drops a segment whose bytes are already in the stream, so its retransmission would
 * bring nothing new and pass. The side therefore owes those bytes to the host: all its data is a
 * suspect until one has carried them there. */
#ifndef WEIR_MICROC_FAILURE_H
#define WEIR_MICROC_FAILURE_H

#include "microc/dpi.h"

/* A cause that no setting opens. */
#define WEIR_NEVER_OPEN 0x100u

/* Whether a packet goes on in spite of a cause, which is one of WEIR_OPEN_*. A tap always does. */
#define WEIR_FAILS_OPEN(job, cause) \
    (!(job)->request->enforce || (job)->request->fails_open & (cause))

/* Drops the packet if the NIC is inline. Returns whether it did. */
int weir_refuse(weir_job_ptr job);

/* Drops the packet unless the cause fails open. Returns whether it did. */
int weir_fail(weir_job_ptr job, uint32_t cause);

/* Settles a suspect that the host cannot take. */
void weir_withhold_suspect(weir_job_ptr job);

/* Widens a suspect's window to all that its side owes. */
void weir_carry_owed(weir_job_ptr job);

/* Whether the flow waits for verdicts that will not come. */
int weir_waits_in_vain(weir_job_ptr job);

/* Gives those verdicts up, and owes their bytes to the next host. Needs both locks. */
void weir_abandon_suspects(weir_job_ptr job);

#endif
