/* The inspector's side of a session: evaluates the rules that read a protocol's buffers. */
#ifndef WEIR_HOST_TRANSACTIONS_H
#define WEIR_HOST_TRANSACTIONS_H

#include "host_fullmatch/inspector.h"
#include "host_fullmatch/protocols/parser.h"

/* A suspect is inspected in this order: `inspector_begin`; its bytes are parsed, which calls
 * `inspector_transaction` any number of times; `inspector_finish`. When a flow ends without a
 * frame, the suspect has a frame_length of 0, no window, and only the view PROTOCOL. */

/* Evaluates the raw rules, in the suspect's views. Its `header.service` has been detected. */
void inspector_begin(struct inspector *inspector, struct suspect *suspect, struct window window);

/* As `session_inspect`. While it runs, the suspect's endpoints and direction facts are those of
 * `direction`, which is not always the frame's. */
void inspector_transaction(struct inspector *inspector, const struct parser *parser,
                           struct transaction *transaction, unsigned direction, uint32_t stage);

/* Acts on what is left, and leaves the matches in the suspect's header. */
void inspector_finish(struct inspector *inspector);

void inspector_close_transaction(struct inspector *inspector, struct transaction *transaction);

/* Whether a loaded rule reads the buffer in that direction. */
bool inspector_wants(const struct inspector *inspector, uint32_t buffer, unsigned direction);

/* A bit for each WEIR_SERVICE_* that a loaded rule names or reads a buffer of. */
uint32_t inspector_services(const struct inspector *inspector);

#endif
