/* Takes a session's bytes to detection until the protocol is known, and then to its parser. */
#ifndef WEIR_HOST_FEEDING_H
#define WEIR_HOST_FEEDING_H

#include "host_fullmatch/protocols/session_state.h"

/* Tries to settle the protocol with a sender's next bytes. It keeps them if that fails, and
 * otherwise leaves them to be fed. Returns what is left. */
struct bytes feeding_detect(struct session *session, unsigned sender, struct bytes bytes);

/* For a session in doubt, in place of `feeding_detect`. If the protocol changes, all that was said
 * is left to be fed again, and it returns true. */
bool feeding_detect_again(struct session *session, unsigned sender, struct bytes bytes,
                          uint32_t passed_over);

/* Takes a protocol that was detected before this session began. */
void feeding_adopt(struct session *session, uint32_t service);

/* Feeds what detection kept, and then these bytes. */
void feeding_bytes(struct session *session, unsigned sender, struct bytes bytes);

/* So many of a sender's bytes were skipped or lost. */
void feeding_pass_over(struct session *session, unsigned sender, uint32_t count);

void feeding_end(struct session *session, unsigned sender);

/* One side has sent a RST. */
void feeding_reset(struct session *session);

/* Frees the parser and what detection kept. */
void feeding_release(struct session *session);

#endif
