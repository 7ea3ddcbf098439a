/* One of the live NIC's packet threads. */
#ifndef WEIR_DPDK_LIVE_NIC_WORKER_H
#define WEIR_DPDK_LIVE_NIC_WORKER_H

#include "targets/dpdk/live/host_watch.h"
#include "targets/dpdk/live/link.h"
#include "targets/dpdk/live/ration.h"
#include "targets/dpdk/nic.h"
#include "targets/dpdk/ports/intake.h"

#define WORKER_COUNTS(X)                                                                         \
    X(host_downs)      /* Times that the host was found to be down, */                           \
    X(host_overloads)  /* or overloaded. */                                                      \
    X(host_rationings) /* Times that its costliest accounts began to be refused. */              \
    X(express)         /* Messages that could overtake those of costlier accounts. */            \
    X(taken_back)   /* Suspects that a dead host had not read, which the failure setting met. */ \
    X(lost_at_host) /* Frames that went with it. */                                              \
    X(ring_full)    /* Messages and frames without room in a ring. */                            \
    X(handed_over)  /* Frames that arrived at another worker than their owner. */                \
    X(no_such_port) /* Frames that the P4 program sent to a port that is not there. */

#define REMEMBERED_PAYERS 4096u

struct worker_counts {
#define FIELD(name) uint64_t name;
    WORKER_COUNTS(FIELD)
#undef FIELD
};

struct nic_worker {
    struct thread thread;
    struct nic_core *core;
    struct nic_worker *crew; /* All workers. */
    uint32_t crew_size;
    bool transmits;

    struct lane *lane;
    struct express_sender sender;
    struct bell host_bell;
    struct host_watch watch;
    struct ration ration;
    uint8_t host_state; /* What the P4 program is told. */
    uint64_t suspects_out;
    uint32_t payers[REMEMBERED_PAYERS]; /* By flow, for its fetches, which carry no addresses. */

    /* Frames from the other workers. */
    struct ring *inbox;
    pthread_mutex_t inbox_turn;

    bool has_sent_to_host, is_idle;
    uint64_t workers_to_wake;
    struct worker_counts counts;
    struct intake intake;
};

/* The caller has set all that leads to other things, and the intake's queues. */
void nic_worker_prepare(struct nic_worker *worker);

/* Errands, whose subject is the worker. This one is for when the host's process has ended. */
void nic_worker_lose_host(void *subject, void *unused);

/* Clears a bool unless the worker has nothing left to do or to wait for. */
void nic_worker_check_settled(void *subject, void *is_settled);

#endif
