#include "tests/fuzz/rig.h"

#include <sanitizer/lsan_interface.h>

#include "host_fullmatch/inspection.h"
#include "host_fullmatch/worker.h"
#include "p4src/constants.h"
#include "p4src/ids.p4"
#include "targets/dpdk/eal.h"
#include "tests/fuzz/check.h"
#include "tests/fuzz/link.h"

/* So few that an input can use them up. */
#define FLOW_HANDLES (WEIR_WAYS + 1)
#define BLOCKS 512
#define FEW_BLOCKS 16

#define MOST_ALERTS 32

#define LIVE_BODY_BYTES 1600
#define CAPTURED_BODY_BYTES 262144

#define FIRST_SECOND UINT64_C(1700000000)
#define LAST_SECOND UINT64_C(4200000000)
/* Thresholds, xbits, meters and diversions cannot be emptied, so they expire. */
#define SECONDS_BETWEEN_INPUTS 100

struct rig rig;

static struct weir_bucket bucket;
static struct weir_flow flows[FLOW_HANDLES];
static struct weir_block blocks[BLOCKS];

void rig_open(const char *requests, bool logs_payload)
{
    static const struct options options = {
        .workers = 1, .eve = "/dev/null", .fast_log = "/dev/null"};

    /* The pipeline is a mapping, in which LeakSanitizer does not look for pointers. */
    __lsan_disable();
    CHECK(eal_start(&options) && (rig.nic = nic_open(&options)));
    matcher_prepare(&rig.matcher, &options, 1);
    rig.matcher.config.flow_handles = FLOW_HANDLES;
    rig.matcher.config.logs_payload = logs_payload;

    const struct service services[] = {
        {NIC_COMMANDS, rig.nic}, {MATCHER_COMMANDS, &rig.matcher}, {0}};
    CHECK(requests_run_file(requests, services));
    p4_pipeline_tidy(rig.nic->pipeline);
    rig.core = rig.nic->cores;
    p4_worker_enter(rig.core->p4);
    __lsan_enable();

    struct weir_config *config = &rig.core->engine.config;
    config->buckets = &bucket;
    config->bucket_mask = 0;
    config->flows = flows;
    memset(config->secret, 0x5b, sizeof config->secret);
}

void rig_use_generation(uint8_t generation)
{
    const uint64_t parameters[] = {(rig.modes & MODE_INLINE) != 0, generation};

    rig.generation = generation;
    CHECK(p4_worker_override(rig.core->p4, TABLE_SETTINGS, ACTION_CONFIGURE, parameters));
}

static void begin_nic(uint8_t modes)
{
    struct weir_config *config = &rig.core->engine.config;
    const uint64_t fails_open = modes & MODE_FAILS_OPEN ? UINT8_MAX : 0;

    config->block_count = modes & MODE_SMALL_STORE ? FEW_BLOCKS : BLOCKS;
    config->blocks = blocks + BLOCKS - config->block_count;
    config->midstream = (modes & (MODE_MIDSTREAM | MODE_INLINE)) != 0;
    config->send_everything = (modes & MODE_NO_PREFILTER) != 0;
    CHECK(p4_worker_override(rig.core->p4, TABLE_FAILURE, ACTION_SET_FAILURE, &fails_open));
    nic_set_host_state(rig.core, WEIR_HOST_UP);
    rig_use_generation(0);
}

void rig_begin(uint8_t modes)
{
    const struct host_config config = {
        .largest_body = modes & MODE_LIVE ? LIVE_BODY_BYTES : CAPTURED_BODY_BYTES,
        .send = link_take_from_host,
    };
    char error[HOST_ERROR_SIZE];

    rig.modes = modes;
    rig.nanoseconds += SECONDS_BETWEEN_INPUTS * SECOND;
    if (rig.nanoseconds < FIRST_SECOND * SECOND || rig.nanoseconds > LAST_SECOND * SECOND)
        rig.nanoseconds = FIRST_SECOND * SECOND;
    begin_nic(modes);
    CHECK((rig.host = host_open(rig.matcher.group, &config, error)));
    /* A live group would also start threads for its logs. */
    rig.host->inspector->expects_reloads = modes & MODE_LIVE;
    rig.earlier_alerts = rig.host->counters.alerts;
}

bool rig_is_weary(void)
{
    return rig.host->counters.alerts - rig.earlier_alerts >= MOST_ALERTS;
}

void rig_wait(int64_t seconds)
{
    rig.nanoseconds += seconds * SECOND;
    if (rig.modes & MODE_LIVE)
        host_tick(rig.host, rig.nanoseconds);
    link_drain();
}

static void empty_nic(void)
{
    struct weir_engine *engine = &rig.core->engine;
    uint8_t digests[4096];

    while (p4_pipeline_take_digests(rig.nic->pipeline, digests, sizeof digests))
        continue;
    memset(engine->config.blocks, 0, (engine->blocks_made + 1) * sizeof *blocks);
    memset(&engine->config + 1, 0, sizeof *engine - sizeof engine->config);
    bucket = (struct weir_bucket){0};
    /* With new serials, the host's cache of history has nothing for the next input. */
    for (struct weir_flow *flow = flows; flow < flows + FLOW_HANDLES; flow++)
        *flow = (struct weir_flow){.serial = flow->serial};
}

/* A new host would take milliseconds. */
static void empty_host(struct host *host)
{
    struct allowances *memory = &host->counters.memory;

    sequencer_close(&host->sequencer);
    flows_close(&host->flows);
    CHECK(!memory->parked.used && !memory->parsers.used && !memory->leads.used);
    CHECK(!memory->spent.used && flows_open(&host->flows, FLOW_HANDLES, &memory->spent));
}

void rig_end(void)
{
    link_end();
    empty_nic();
    empty_host(rig.host);
}
