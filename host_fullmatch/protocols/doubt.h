/* A client can choose first bytes that look like another protocol's. So a protocol that only such
 * bytes have shown is in doubt until the server has spoken, and the flow may be detected again. */
#ifndef WEIR_HOST_DOUBT_H
#define WEIR_HOST_DOUBT_H

#include "host_fullmatch/protocols/session_state.h"

/* Keeps all that the client has said so far. */
void doubt_open(struct session *session, struct bytes said);

void doubt_close(struct session *session);

/* Whether a sender's next bytes are needed, whatever the parser wants. */
static inline bool doubt_awaits(const struct doubt *doubt, unsigned sender)
{
    return doubt->is_open && (sender == 1 || !doubt->is_cut);
}

/* Takes a sender's next bytes, which come after `passed_over` that were not seen. Without any, it
 * looks again at all. Returns the parser
 * that the flow should have had, or NULL. `request_at` is as for `http_find_request`. */
const struct parser *doubt_review(struct session *session, unsigned sender, struct bytes bytes,
                                  uint32_t passed_over, uint32_t *request_at);

#endif
