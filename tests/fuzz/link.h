/* Carries frames to the NIC and messages between NIC and host, and tampers with those. */
#ifndef WEIR_FUZZ_LINK_H
#define WEIR_FUZZ_LINK_H

#include "tests/fuzz/rig.h"

/* Follows a frame from the wire, and every message that it causes, to the end. */
void link_run_frame(struct bytes frame, uint32_t port, bool checks_sums);

/* Lets `patience` messages pass, and treats the next as `tamper` in story.py describes. */
void link_tamper(uint8_t patience, struct bytes plan);

/* A host_send_fn. */
void link_take_from_host(void *link, const uint8_t *header, const uint8_t *body, uint32_t length);

void link_drain(void);

/* Delivers what was delayed, and lets the host finish. */
void link_end(void);

#endif
