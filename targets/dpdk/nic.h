/* The software NIC: the translated P4 program, and the extern behind it. */
#ifndef WEIR_DPDK_NIC_H
#define WEIR_DPDK_NIC_H

#include <jansson.h>

#include "microc/dpi.h"
#include "targets/dpdk/options.h"
#include "targets/dpdk/p4/pipeline.h"
#include "targets/dpdk/region.h"

#define NIC_BUCKETS (1u << 17)
#define NIC_FLOW_HANDLES (NIC_BUCKETS * WEIR_WAYS + 1)
#define NIC_BLOCKS (1u << 20)

struct nic {
    struct p4_pipeline *pipeline;
    struct weir_job job;
    struct weir_frame frame;
    struct weir_engine engine;
    struct weir_scratch scratch;
    struct region tables, buckets, flows, blocks;
};

/* Returns NULL after saying why. */
struct nic *nic_open(const struct options *options);
void nic_close(struct nic *nic);

/* Returns false if the frame is dropped. Only a fetch from the host is written to. */
bool nic_run(struct nic *nic, uint32_t port, const uint8_t *frame, uint32_t length,
             uint32_t seconds, struct p4_output *out);

/* Adds the filter's stages, the P4 program's outcomes and the extern's counters to `stats`. */
void nic_report(const struct nic *nic, json_t *stats);

#endif
