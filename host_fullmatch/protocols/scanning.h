/* Leaves a parser's lulls to the NIC, which scans them and holds their bytes for it. */
#ifndef WEIR_HOST_SCANNING_H
#define WEIR_HOST_SCANNING_H

#include "host_fullmatch/protocols/session_state.h"

/* Before a suspect's bytes are parsed: passes over a lull that the NIC has found quiet. */
void scanning_take_report(struct session *session, const struct weir_host *header);

/* After a suspect's inspection. A match may have set a flowbit, which other rules waited for. */
void scanning_review(struct session *session, const struct suspect *suspect, bool had_matches);

void scanning_steer(const struct session *session, struct weir_host *verdict);

#endif
