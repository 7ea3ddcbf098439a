/* Finds out what a followed flow carries, feeds its parser, and steers the NIC. */
#ifndef WEIR_HOST_SESSION_H
#define WEIR_HOST_SESSION_H

#include "host_fullmatch/protocols/parser.h"

/* Adds "app_proto" and the protocol's own members to an alert. `transaction` may be NULL. */
void session_describe(struct session *session, struct transaction *transaction, json_t *event);

#endif
