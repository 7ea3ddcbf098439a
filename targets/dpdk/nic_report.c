/* The workers go on counting meanwhile, so two numbers may be from different moments. */
#include <arpa/inet.h>
#include <stdlib.h>

#include "p4src/ids.p4"
#include "targets/dpdk/nic.h"
#include "targets/dpdk/stats.h"
#include "targets/hosted/report.h"

struct sighting {
    uint32_t last_seen, core, handle;
};

static void report_pools(const struct weir_engine *engine, json_t *pools)
{
    struct weir_pool_levels levels = weir_pool_levels(engine);
    json_t *flows = stats_section(pools, "flows");
    json_t *blocks = stats_section(pools, "blocks");

    stats_add(flows, "used", levels.flows);
    stats_add(flows, "size", levels.flow_capacity);
    stats_add(blocks, "used", levels.blocks);
    stats_add(blocks, "peak", engine->blocks_made);
    stats_add(blocks, "size", levels.block_capacity);
}

static void report_core(const struct nic_core *core, json_t *stats)
{
#define NAME(upper, lower) #lower,
    static const char *const stage_names[] = {WEIR_STAGES(NAME)};
    static const char *const counter_names[] = {WEIR_COUNTERS(NAME)};
#undef NAME
#define ADD(name) stats_add(stats, #name, core->counts.name);
    NIC_COUNTS(ADD)
#undef ADD

    for (int stage = 0; stage < WEIR_STAGE_COUNT; stage++)
        for (int later = stage; later < WEIR_STAGE_COUNT; later++)
            stats_add(stats_section(stats, "stages"), stage_names[stage],
                      core->engine.stages[later]);
    for (int i = 0; i < WEIR_COUNTER_COUNT; i++)
        stats_add(stats_section(stats, "nic"), counter_names[i], core->engine.counters[i]);
    report_pools(&core->engine, stats_section(stats, "pools"));
}

void nic_report(struct nic *nic, json_t *stats)
{
    static const char *const outcome_names[WEIR_OUTCOME_COUNT] = {
        [WEIR_OUTCOME_PERMITTED] = "permitted",
        [WEIR_OUTCOME_BLOCK_LISTED] = "block_listed",
        [WEIR_OUTCOME_DENIED] = "denied",
        [WEIR_OUTCOME_FAULT] = "fault",
    };
    static const char *const treatment_names[WEIR_TREATMENT_COUNT] = {
        [WEIR_TREATMENT_REPORTED] = "reported",     [WEIR_TREATMENT_WITHIN_LIMIT] = "within_limit",
        [WEIR_TREATMENT_OVER_LIMIT] = "over_limit", [WEIR_TREATMENT_REDIRECTED] = "redirected",
        [WEIR_TREATMENT_REPLIED] = "replied",       [WEIR_TREATMENT_MARKED] = "marked",
        [WEIR_TREATMENT_MIRRORED] = "mirrored",
    };
    const struct p4_pipeline *pipeline = nic->pipeline;

    for (uint32_t i = 0; i < nic->core_count; i++)
        report_core(&nic->cores[i], stats);
    for (int i = 0; i < WEIR_OUTCOME_COUNT; i++)
        stats_add(stats_section(stats, "outcomes"), outcome_names[i],
                  p4_counter_read(pipeline, COUNTER_OUTCOMES, i));
    for (int i = 0; i < WEIR_TREATMENT_COUNT; i++)
        stats_add(stats_section(stats, "treatments"), treatment_names[i],
                  p4_counter_read(pipeline, COUNTER_TREATMENTS, i));

    json_t *counters = stats_section(stats, "nic");
    stats_add(counters, "unopened_host_down",
              p4_counter_read(pipeline, COUNTER_UNOPENED, WEIR_HOST_DOWN));
    stats_add(counters, "unopened_host_overloaded",
              p4_counter_read(pipeline, COUNTER_UNOPENED, WEIR_HOST_OVERLOADED));
}

void nic_report_state(const struct nic *nic, json_t *stats)
{
    json_t *generations = json_array();
    struct p4_losses losses = p4_pipeline_losses(nic->pipeline);

    for (int i = 0; i < 2; i++)
        if (nic->banks[i].images.start)
            json_array_append_new(generations, json_integer(nic->banks[i].generation));
    json_object_set_new(stats, "generations", generations);
    stats_add(stats_section(stats, "nic"), "digests_lost", losses.digests);
    stats_add(stats_section(stats, "nic"), "copies_lost", losses.copies);
}

static json_t *describe_address(const uint8_t address[16])
{
    static const uint8_t IPV4_PREFIX[12] = {[10] = 0xff, [11] = 0xff};
    char text[INET6_ADDRSTRLEN];

    if (memcmp(address, IPV4_PREFIX, sizeof IPV4_PREFIX) != 0)
        return json_string(inet_ntop(AF_INET6, address, text, sizeof text));
    return json_string(inet_ntop(AF_INET, address + sizeof IPV4_PREFIX, text, sizeof text));
}

/* The source is the client. */
static json_t *describe_flow(const struct nic *nic, struct sighting sighting)
{
    struct weir_flow_summary flow;

    weir_describe_flow(&nic->cores[sighting.core].engine, sighting.handle, &flow);
    const struct weir_end_summary *client = &flow.client, *server = &flow.server;
    int32_t idle = (int32_t)(clock_read(CLOCK_REALTIME) / SECOND - flow.last_seen);
    /* clang-format off */
    json_t *object = json_pack(
        "{si so si so si s[ii] ss ss si si}",
        "proto", flow.protocol,
        "src_ip", describe_address(client->address), "src_port", client->port,
        "dest_ip", describe_address(server->address), "dest_port", server->port,
        "vlans", flow.outer_vlan, flow.inner_vlan,
        "state", flow.state,
        "inspection", flow.inspection,
        "app_proto", flow.service,
        "idle_seconds", idle > 0 ? idle : 0);
    /* clang-format on */

    stats_add(object, "bytes_toserver", client->stream_bytes);
    stats_add(object, "bytes_toclient", server->stream_bytes);
    stats_add(object, "stored_bytes", client->stored_bytes + server->stored_bytes);
    stats_add(object, "match_id", flow.match_id);
    stats_add(object, "classifier_id",
              client->classifier_id ? client->classifier_id : server->classifier_id);
    stats_add(object, "classes", flow.classes);
    stats_add(object, "worker", sighting.core);
    return object;
}

static int newest_first(const void *left, const void *right)
{
    const struct sighting *a = left, *b = right;

    if (a->last_seen != b->last_seen)
        return a->last_seen > b->last_seen ? -1 : 1;
    return (a->handle < b->handle) - (a->handle > b->handle);
}

json_t *nic_list_flows(const struct nic *nic, size_t limit)
{
    size_t most = (size_t)nic->core_count * weir_pool_levels(&nic->cores[0].engine).flow_capacity;
    struct sighting *sightings = malloc(most * sizeof *sightings);
    struct weir_flow_summary flow;
    size_t count = 0;

    if (!sightings)
        return NULL;
    for (uint32_t core = 0; core < nic->core_count; core++)
        for (uint32_t handle = 1; weir_describe_flow(&nic->cores[core].engine, handle, &flow);
             handle++)
            sightings[count++] = (struct sighting){flow.last_seen, core, handle};
    qsort(sightings, count, sizeof *sightings, newest_first);

    json_t *flows = json_array();
    for (size_t i = 0; i < count && i < limit; i++)
        json_array_append_new(flows, describe_flow(nic, sightings[i]));
    free(sightings);
    return flows;
}
