/* How a flow begins, begins again and ends. */
#ifndef WEIR_MICROC_HANDSHAKE_H
#define WEIR_MICROC_HANDSHAKE_H

#include "microc/dpi.h"

/* Whether the packet may change more than its own side, so that tracking needs both locks. */
int weir_changes_flow(weir_job_ptr job);

/* Returns false for a packet that may be of another connection, and so must not touch the streams.
 */
int weir_track_handshake(weir_job_ptr job);

#endif
