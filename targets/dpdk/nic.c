#include "targets/dpdk/nic.h"

#include <errno.h>
#include <rte_common.h>
#include <stdlib.h>

#include "p4src/dpi_codec.h"
#include "p4src/ids.p4"
#include "targets/dpdk/complain.h"
#include "targets/dpdk/sieve.h"

#define DEFAULT_BUCKETS (1u << 17)
#define DEFAULT_STORE_MIB 1024u
#define BLOCKS_IN_A_MIB ((1u << 20) / WEIR_BLOCK_BYTES)

/* The workers divide the buckets, and each has all the blocks. */
static uint32_t all_buckets(const struct options *options)
{
    return options->max_flows ? rte_align32prevpow2(options->max_flows / WEIR_WAYS)
                              : DEFAULT_BUCKETS;
}

uint32_t nic_flow_handles(const struct options *options)
{
    return all_buckets(options) * WEIR_WAYS + 1;
}

static bool open_core(struct nic *nic, uint32_t number, const struct options *options)
{
    struct nic_core *core = &nic->cores[number];
    struct weir_config *config = &core->engine.config;
    size_t buckets = all_buckets(options) / rte_align32pow2(nic->core_count);
    uint32_t blocks =
        (options->store_mib ? options->store_mib : DEFAULT_STORE_MIB) * BLOCKS_IN_A_MIB;

    if (!region_reserve(&core->buckets, buckets * sizeof *config->buckets) ||
        !region_reserve(&core->flows, (buckets * WEIR_WAYS + 1) * sizeof *config->flows) ||
        !region_reserve(&core->blocks, blocks * sizeof *config->blocks))
        return complain("no memory for the flow table and stream store: %s", strerror(errno));
    config->buckets = core->buckets.start;
    config->bucket_mask = buckets - 1;
    config->flows = core->flows.start;
    config->blocks = core->blocks.start;
    config->block_count = blocks;
    config->midstream = options->midstream;
    config->trust_checksums = options->no_checksums;
    config->send_everything = options->no_prefilter;

    /* The secret shows only in which flows overflow a bucket, so other runs repeat exactly. */
    arc4random_buf(config->secret, sizeof config->secret);

    core->handles_before = number * buckets * WEIR_WAYS;
    core->job = (struct weir_job){
        .engine = &core->engine, .scratch = &core->scratch, .frame = &core->frame};
    core->p4 = p4_pipeline_add_worker(nic->pipeline);
    return core->p4 || complain("no memory for the P4 program's counters");
}

struct nic *nic_open(const struct options *options)
{
    struct nic *nic = calloc(1, sizeof *nic + options->workers * sizeof *nic->cores);

    if (!nic || !(nic->pipeline = p4_pipeline_create())) {
        complain("no memory for the NIC");
        free(nic);
        return NULL;
    }
    nic->core_count = options->workers;
    for (uint32_t i = 0; i < nic->core_count; i++) {
        if (!open_core(nic, i, options)) {
            nic_close(nic);
            return NULL;
        }
    }
    return nic;
}

void nic_anticipate_growth(struct nic *nic)
{
    for (struct nic_core *core = nic->cores; core < nic->cores + nic->core_count; core++) {
        size_t flows = __atomic_load_n(&core->engine.flows_made, __ATOMIC_RELAXED);
        size_t blocks = __atomic_load_n(&core->engine.blocks_made, __ATOMIC_RELAXED);

        region_anticipate(&core->flows, flows * sizeof *core->engine.config.flows);
        region_anticipate(&core->blocks, blocks * sizeof *core->engine.config.blocks);
    }
}

void nic_release_bank(struct nic_bank *bank)
{
    region_release(&bank->images);
    sieves_free(bank->sieves);
    *bank = (struct nic_bank){0};
}

void nic_close(struct nic *nic)
{
    p4_pipeline_destroy(nic->pipeline);
    nic_release_bank(&nic->banks[0]);
    nic_release_bank(&nic->banks[1]);
    for (struct nic_core *core = nic->cores; core < nic->cores + nic->core_count; core++) {
        region_release(&core->buckets);
        region_release(&core->flows);
        region_release(&core->blocks);
    }
    free(nic);
}

void nic_set_host_state(struct nic_core *core, uint8_t state)
{
    p4_worker_override(core->p4, TABLE_HOST_STATE, ACTION_SET_HOST_STATE, &(uint64_t){state});
}

void p4_extern_weir_dpi(void *context, struct weir_dpi_request *request, struct weir_host *message,
                        struct weir_dpi_result *result)
{
    struct nic_core *core = context;
    struct recent_flow *recent = foresight_meet(&core->foresight, request);

    core->frame.likely_flow = recent->handle;
    if (message->kind != WEIR_KIND_WIRE) {
        core->frame.bytes += WEIR_HOST_BYTES;
        core->frame.length -= WEIR_HOST_BYTES;
    }
    core->fails_closed = request->enforce && !(request->fails_open & WEIR_OPEN_HOST_OVERLOADED);
    core->job.request = request;
    core->job.message = message;
    core->job.result = result;
    weir_dpi(&core->job);
    recent->handle = result->flow;

    /* The handle indexes meters and registers, which all workers share. */
    if (result->flow)
        result->flow += core->handles_before;
}
