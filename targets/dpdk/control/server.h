/* The main thread of a live process. Each client has a thread, so a slow one delays nobody, but
 * only one command runs at a time. */
#ifndef WEIR_DPDK_CONTROL_SERVER_H
#define WEIR_DPDK_CONTROL_SERVER_H

#include "targets/dpdk/control/request.h"

/* Call it before any thread is made. */
void server_claim_signals(void);

/* Serves until SIGTERM or SIGINT, or until `tend` returns false. That runs ten times a second, in
 * turn with the commands. No command runs afterwards. False, after saying why, if it cannot listen.
 */
bool server_run(const char *folder, const char *name, const struct service *services,
                bool (*tend)(void *subject), void *subject);

#endif
