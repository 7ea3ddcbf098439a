/* One thread's pass over a capture, in which NIC and host take turns. */
#ifndef WEIR_DPDK_REPLAYER_H
#define WEIR_DPDK_REPLAYER_H

#include <stdatomic.h>
#include <stdio.h>

#include "host_fullmatch/host.h"
#include "targets/dpdk/message_queue.h"
#include "targets/dpdk/nic.h"
#include "targets/dpdk/recorder.h"
#include "targets/dpdk/survey.h"

/* A P4 program may put headers before the largest frame. */
#define LARGEST_MESSAGE (P4_HEAD_BYTES + CAPTURE_LARGEST_FRAME)

/* What the replayers share. Either one serves all workers, or each serves one. */
struct replay {
    const struct options *options;
    struct recorder recorder;
    FILE *digests;         /* May be NULL. */
    struct survey *survey; /* May be NULL. */
    struct nic *nic;
    struct host *hosts[MOST_WORKERS];
    struct replayer *replayers;
    uint32_t replayer_count;
    atomic_bool stops;
};

struct replayer {
    _Alignas(64) _Atomic uint64_t frame_number; /* It is done with all earlier frames. */
    _Alignas(64) struct replay *replay;
    uint32_t number;
    struct capture *capture;
    struct capture_frame frame;
    struct message_queue to_nic;
    uint32_t frames_since_step;

    uint64_t host_cycles, waiting_cycles;
    double nic_seconds, host_seconds;

    uint8_t to_host[LARGEST_MESSAGE];
};

/* For a worker whose host this replayer serves. */
struct host_config replayer_host_config(struct replayer *replayer, uint32_t worker);

void replayer_run(struct replayer *replayer);

#endif
