#include "targets/dpdk/nic.h"

#include <errno.h>
#include <stdlib.h>

#include "p4src/dpi_codec.h"
#include "targets/dpdk/complain.h"
#include "targets/hosted/tables.h"

static bool load_tables(struct nic *nic, const char *path)
{
    if (!region_load(&nic->tables, path))
        return complain("%s: %s", path, strerror(errno));
    const char *fault =
        weir_bank_open(&nic->engine.config.banks[0], nic->tables.start, nic->tables.size, NULL, 0);
    return !fault || complain("the NIC's tables are damaged: %s", fault);
}

static bool load_pipeline(struct nic *nic, const char *path)
{
    struct region entries = {0};

    nic->pipeline = p4_pipeline_create();
    if (!nic->pipeline)
        return complain("no memory for the P4 tables");
    if (!region_load(&entries, path)) {
        complain("%s: %s", path, strerror(errno));
        region_release(&entries);
        return false;
    }
    const char *fault = p4_pipeline_load(nic->pipeline, entries.start, entries.size);
    region_release(&entries);
    return !fault || complain("the P4 entries were refused: %s", fault);
}

static bool configure_engine(struct nic *nic, const struct options *options)
{
    struct weir_config *config = &nic->engine.config;

    if (!region_reserve(&nic->buckets, NIC_BUCKETS * sizeof *config->buckets) ||
        !region_reserve(&nic->flows, NIC_FLOW_HANDLES * sizeof *config->flows) ||
        !region_reserve(&nic->blocks, NIC_BLOCKS * sizeof *config->blocks))
        return complain("no memory for the flow table and stream store: %s", strerror(errno));
    config->buckets = nic->buckets.start;
    config->bucket_mask = NIC_BUCKETS - 1;
    config->flows = nic->flows.start;
    config->blocks = nic->blocks.start;
    config->block_count = NIC_BLOCKS;
    config->midstream = options->midstream;
    config->trust_checksums = options->no_checksums;
    config->send_everything = options->no_prefilter;

    /* The secret shows only in which flows overflow a bucket, so other runs repeat exactly. */
    arc4random_buf(config->secret, sizeof config->secret);

    nic->job =
        (struct weir_job){.engine = &nic->engine, .scratch = &nic->scratch, .frame = &nic->frame};
    return true;
}

struct nic *nic_open(const struct options *options)
{
    struct nic *nic = calloc(1, sizeof *nic);

    if (!nic) {
        complain("no memory for the NIC");
    } else if (!load_tables(nic, options->nic_tables) || !load_pipeline(nic, options->entries) ||
               !configure_engine(nic, options)) {
        nic_close(nic);
        nic = NULL;
    }
    return nic;
}

void nic_close(struct nic *nic)
{
    if (nic->pipeline)
        p4_pipeline_destroy(nic->pipeline);
    region_release(&nic->tables);
    region_release(&nic->buckets);
    region_release(&nic->flows);
    region_release(&nic->blocks);
    free(nic);
}

void p4_extern_weir_dpi(void *context, struct weir_dpi_request *request, struct weir_host *message,
                        struct weir_dpi_result *result)
{
    struct nic *nic = context;

    if (message->kind != WEIR_KIND_WIRE) {
        nic->frame.bytes += WEIR_HOST_BYTES;
        nic->frame.length -= WEIR_HOST_BYTES;
    }
    nic->job.request = request;
    nic->job.message = message;
    nic->job.result = result;
    weir_dpi(&nic->job);
}

bool nic_run(struct nic *nic, uint32_t port, const uint8_t *frame, uint32_t length,
             uint32_t seconds, struct p4_output *out)
{
    nic->frame = (struct weir_frame){(uint8_t *)frame, length, seconds};
    return p4_pipeline_run(nic->pipeline, port, frame, length, nic, out);
}

static void add_count(json_t *object, const char *name, uint64_t count)
{
    json_object_set_new(object, name, json_integer((json_int_t)count));
}

static json_t *add_object(json_t *stats, const char *name)
{
    json_t *object = json_object();

    json_object_set_new(stats, name, object);
    return object;
}

void nic_report(const struct nic *nic, json_t *stats)
{
#define NAME(upper, lower) #lower,
    static const char *const stage_names[] = {WEIR_STAGES(NAME)};
    static const char *const counter_names[] = {WEIR_COUNTERS(NAME)};
#undef NAME
    static const char *const outcome_names[WEIR_OUTCOME_COUNT] = {
        [WEIR_OUTCOME_PERMITTED] = "permitted",
        [WEIR_OUTCOME_BLOCK_LISTED] = "block_listed",
        [WEIR_OUTCOME_DENIED] = "denied",
        [WEIR_OUTCOME_FAULT] = "fault",
    };

    json_t *stages = add_object(stats, "stages");
    for (int stage = 0; stage < WEIR_STAGE_COUNT; stage++) {
        uint64_t left = 0;
        for (int later = stage; later < WEIR_STAGE_COUNT; later++)
            left += nic->engine.stages[later];
        add_count(stages, stage_names[stage], left);
    }

    json_t *outcomes = add_object(stats, "outcomes");
    for (int i = 0; i < WEIR_OUTCOME_COUNT; i++)
        add_count(outcomes, outcome_names[i],
                  p4_counter_read(nic->pipeline, P4_COUNTER_OUTCOMES, i));

    json_t *counters = add_object(stats, "nic");
    for (int i = 0; i < WEIR_COUNTER_COUNT; i++)
        add_count(counters, counter_names[i], nic->engine.counters[i]);
}
