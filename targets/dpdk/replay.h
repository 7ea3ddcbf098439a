/* Runs a capture through NIC and host, which take turns so that runs repeat exactly. */
#ifndef WEIR_DPDK_REPLAY_H
#define WEIR_DPDK_REPLAY_H

#include "p4src/dpi_codec.h"
#include "targets/dpdk/capture/capture.h"
#include "targets/dpdk/message_queue.h"
#include "targets/dpdk/nic.h"

#define REPLAY_LARGEST_BODY CAPTURE_LARGEST_FRAME

struct replay {
    struct capture *capture;
    struct capture_writer *writer; /* May be NULL. */
    struct nic *nic;
    struct host_group *hosts;
    struct host *host;
    struct message_queue to_nic;
    int progress_fd;

    uint64_t packets, bytes, host_packets, host_bytes;
    uint64_t cycles, host_cycles;
    double cpu_seconds;

    uint8_t to_host[WEIR_HOST_BYTES + REPLAY_LARGEST_BODY];
};

/* Returns at the end of the capture, or soon after SIGINT or SIGTERM. */
void replay_run(struct replay *replay);

json_t *replay_report(const struct replay *replay);

#endif
