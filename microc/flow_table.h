/* Finds a packet's flow. A job that has a flow holds `job->locks` of it. */
#ifndef WEIR_MICROC_FLOW_TABLE_H
#define WEIR_MICROC_FLOW_TABLE_H

#include "microc/dpi.h"

/* Writes the key, which is the same for both directions. Returns the sender's side. */
uint32_t weir_flow_key(const WEIR_LOCAL struct weir_dpi_request *request, WEIR_MEM uint32_t *key);

/* Locks the sender's side, and sets the handle and serial in the message. Leaves the job without
 * a flow when there is none and `create` is false, or when no slot can be freed. */
void weir_flow_find(weir_job_ptr job, int create);

/* Locks both sides of the flow that the message names, if it still exists. Its direction facts
 * choose the job's own side. */
void weir_flow_recall(weir_job_ptr job);

/* Trades the lock of one side for both. False, and no flow, if the flow ended in between. */
int weir_flow_lock_both(weir_job_ptr job);

void weir_flow_release(weir_job_ptr job);

/* Begins a new flow under the same key, with the job's own side as its client. Needs both locks. */
void weir_flow_restart(weir_job_ptr job);

/* Whether the flow has been silent for so long that it has probably ended. */
int weir_flow_is_idle(weir_job_ptr job, weir_flow_ptr flow);

/* Whether a suspect of either side awaits its verdict. */
int weir_flow_is_at_host(weir_flow_ptr flow);

#define WEIR_AT_HOST(side) ((side)->suspects != (side)->verdicts)
#define WEIR_IS_PINNED(side) \
    (WEIR_AT_HOST(side) || (side)->flags & (WEIR_SIDE_OWES | WEIR_SIDE_DEFERRED))

#endif
