/* What the host remembers of a flow. Most flows never need any of it, and cost nothing. */
#ifndef WEIR_HOST_FLOWS_H
#define WEIR_HOST_FLOWS_H

#include "host_fullmatch/spent.h"
#include "host_fullmatch/variables.h"
#include "p4src/dpi_headers.h"

struct parked;
struct session;

struct flow {
    uint32_t serial;
    uint32_t gates;
    uint32_t gates_bank; /* The serial of the bank in whose terms `gates` is, or 0. */
    struct variables *flowbits;
    struct variables *flowints;
    struct spent *spent[2];
    struct session *session; /* The sequencer's to end. */
    struct parked *first_parked;
    struct parked *last_parked;
    struct flow *next_allocated;
    bool is_passed;
};

struct flows {
    struct flow **by_handle;
    struct flow *allocated;
    uint32_t handles;
    struct allowance *spent_memory;
};

bool flows_open(struct flows *flows, uint32_t handles, struct allowance *spent_memory);

/* No suspect may still be parked. */
void flows_close(struct flows *flows);

/* The handle's state, or NULL. It may be that of an earlier serial. */
static inline struct flow *flows_find(const struct flows *flows, uint32_t handle)
{
    return handle < flows->handles ? flows->by_handle[handle] : NULL;
}

/* The state for a valid, non-zero handle, made if need be. NULL when memory is out. */
struct flow *flows_claim(struct flows *flows, const struct weir_host *header);

/* Hands the state, with no suspect parked, to the handle's next flow. */
void flows_reset(struct flows *flows, struct flow *flow, uint32_t serial);

#endif
