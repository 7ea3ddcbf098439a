/* Runs the translated P4 program for many packets at once, with the card's double as its extern. */
#ifndef WEIR_DOUBLE_ROUNDS_H
#define WEIR_DOUBLE_ROUNDS_H

#include <ucontext.h>

#include "host_fullmatch/host.h"
#include "p4src/dpi_headers.h"
#include "targets/dpdk/p4/pipeline.h"
#include "targets/nfp/double/protocol.h"

/* One packet on its way through the pipeline. */
struct flight {
    uint8_t bytes[LONGEST_PACKET];
    uint32_t length;
    uint32_t port;
    struct host_stamp stamp;

    /* Set while it waits at the extern. */
    struct weir_dpi_request *request;
    struct weir_host *host;
    struct weir_dpi_result *result;
    /* Set once it is through. */
    const struct p4_output *output;

    struct p4_worker *worker;
    ucontext_t context;
    char stack[1 << 17];
};

/* Runs the packet as far as the extern, or to its end. */
void flight_start(struct flight *flight);

/* Has the card inspect, all at once, those that wait, and runs them to their end. Returns false if
 * the card has died. */
bool flights_finish(struct flight *const *flights, uint32_t count, FILE *to_card, FILE *from_card);

#endif
