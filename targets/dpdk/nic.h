/* The software NIC: the translated P4 program, and the extern behind it. */
#ifndef WEIR_DPDK_NIC_H
#define WEIR_DPDK_NIC_H

#include "microc/dpi.h"
#include "targets/dpdk/clock.h"
#include "targets/dpdk/control/request.h"
#include "targets/dpdk/foresight.h"
#include "targets/dpdk/options.h"
#include "targets/dpdk/p4/pipeline.h"

#define NIC_COUNTS(X) X(packets) X(bytes) X(host_packets) X(host_bytes)

/* One worker's part. */
struct nic_core {
    struct p4_worker *p4;
    struct weir_job job;
    struct weir_frame frame;
    uint32_t handles_before;
    bool fails_closed; /* For an overloaded host, as of the last frame. */
    struct {
#define FIELD(name) uint64_t name;
        NIC_COUNTS(FIELD)
#undef FIELD
    } counts;
    struct foresight foresight;
    struct weir_engine engine;
    struct weir_scratch scratch;
    struct region buckets, flows, blocks;
    struct thread *thread; /* NULL on a capture. */
};

struct nic_bank {
    struct region images; /* Empty if the bank is. */
    struct sieve *sieves;
    uint8_t generation;
};

struct nic {
    struct p4_pipeline *pipeline;
    struct nic_bank banks[2];
    uint64_t written_at;
    uint32_t core_count;
    struct nic_core cores[];
};

/* Their subject is the NIC. */
extern const struct command NIC_COMMANDS[];

/* Every handle is below this. */
uint32_t nic_flow_handles(const struct options *options);

/* Returns NULL after saying why. */
struct nic *nic_open(const struct options *options);
void nic_close(struct nic *nic);

/* Call it at steady intervals, from another thread than the workers. */
void nic_anticipate_growth(struct nic *nic);

void nic_release_bank(struct nic_bank *bank);

/* The core's P4 worker must have entered. Only a fetch from the host is written to. */
static inline const struct p4_output *nic_run(struct nic_core *core, uint32_t port,
                                              const uint8_t *frame, uint32_t length,
                                              uint64_t nanoseconds)
{
    core->frame = (struct weir_frame){(uint8_t *)frame, length, nanoseconds / SECOND, 0};
    return p4_worker_run(core->p4, port, frame, length, nanoseconds, core);
}

void nic_set_host_state(struct nic_core *core, uint8_t state);

/* Adds the counts, the filter's stages, the P4 program's outcomes, the extern's counters and the
 * levels of its pools. */
void nic_report(struct nic *nic, json_t *stats);

/* Adds the loaded generations, and what the P4 program lost. */
void nic_report_state(const struct nic *nic, json_t *stats);

/* The flows that were seen last, or NULL without memory. */
json_t *nic_list_flows(const struct nic *nic, size_t limit);

#endif
