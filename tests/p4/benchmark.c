/* Times the pipeline, its loads, and its lookups beside DPDK's. docs/translator.md has results. */
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include <rte_acl.h>
#include <rte_eal.h>
#include <rte_fib.h>
#include <rte_hash.h>
#include <rte_hash_crc.h>
#include <rte_lpm.h>
#include <rte_malloc.h>
#include <rte_random.h>

#include "p4src/constants.h"
#include "p4src/ids.p4"
#include "targets/dpdk/p4/pipeline.h"
#include "targets/dpdk/p4/table_edit.h"
#include "tests/p4/entry_bytes.h"

enum {
    ENTRIES = 20000,
    TERNARY_MASKS = 8,
    KEYS = 4096,
    ROUNDS = 500,
    LOOKUPS = KEYS * ROUNDS,
    FRAME_BYTES = 64,
    SOURCE_AT = 26,
};

static uint32_t addresses[ENTRIES];
/* One key in eight is among the addresses. */
static uint32_t keys[KEYS];
static volatile uint64_t sink;

static void require(bool succeeded, const char *what)
{
    if (!succeeded) {
        fprintf(stderr, "%s failed\n", what);
        exit(EXIT_FAILURE);
    }
}

static double cpu_nanoseconds(void)
{
    struct timespec now;

    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static double allocated_bytes(void)
{
    struct mallinfo2 heap = mallinfo2();
    struct rte_malloc_socket_stats dpdk_heap;

    require(rte_malloc_get_socket_stats(0, &dpdk_heap) == 0, "reading DPDK's heap size");
    return (double)(heap.uordblks + heap.hblkhd + dpdk_heap.heap_allocsz_bytes);
}

struct start {
    double bytes;
    double time;
};

static struct start start_build(void)
{
    return (struct start){allocated_bytes(), cpu_nanoseconds()};
}

/* Reports the build that began at `start`, and then times `lookup`, an expression in `i`. */
#define REPORT(name, start, lookup)                                                      \
    do {                                                                                 \
        double built = cpu_nanoseconds();                                                \
        uint64_t sum = 0;                                                                \
        for (int round = 0; round < ROUNDS; round++) {                                   \
            for (size_t i = 0; i < KEYS; i++)                                            \
                sum += (uint64_t)(lookup);                                               \
            sink = sum;                                                                  \
        }                                                                                \
        printf("%-36s %9.1f %9.1f %9.1f\n", name, (cpu_nanoseconds() - built) / LOOKUPS, \
               (built - (start).time) / 1e6, (allocated_bytes() - (start).bytes) / 1e6); \
    } while (0)

/* Like published address lists, these are mostly single hosts. */
static unsigned prefix_length(enum p4_match_kind kind, size_t entry)
{
    if (kind == P4_MATCH_TERNARY)
        return 32 - entry % TERNARY_MASKS;
    return kind == P4_MATCH_LPM && entry % 10 == 0 ? 24 : 32;
}

static uint32_t mask_of(enum p4_match_kind kind, size_t entry)
{
    return UINT32_MAX << (32 - prefix_length(kind, entry));
}

#define KEY(i) (&(uint64_t){(uint64_t)keys[i] << 32})

static void time_own(const char *name, enum p4_match_kind kind)
{
    struct start start = start_build();
    struct p4_table_description description = {
        .kind = kind, .size = ENTRIES, .key_words = 1, .action_words = 2};
    struct p4_table_edit edit;
    const struct p4_table empty = {0};
    const struct p4_layer *table = &edit.next.base;

    p4_table_edit_begin(&edit, &description, &empty, (struct p4_cell_pool){0});
    for (size_t i = 0; i < ENTRIES; i++) {
        uint64_t row[8] = {0};

        row[1] = (uint64_t)mask_of(kind, i) << 32;
        row[0] = (uint64_t)addresses[i] << 32 & row[1];
        row[p4_priority_at(1)] = kind == P4_MATCH_TERNARY ? i : 0;
        require(p4_table_edit_set(&edit, row), name);
    }
    require(!p4_table_edit_prepare(&edit, true), name);
    p4_table_edit_commit(&edit, 1);
    p4_table_edit_end(&edit);
    if (kind == P4_MATCH_LPM)
        REPORT(name, start, p4_prefix_map_find(&table->prefix_map, KEY(i), 1));
    else if (kind == P4_MATCH_EXACT)
        REPORT(name, start, p4_exact_find(&table->mask_groups, KEY(i), 1));
    else
        REPORT(name, start, p4_mask_groups_find(&table->mask_groups, KEY(i), 1));
    p4_layer_free(&edit.next.base);
}

static void time_rte_lpm(void)
{
    struct start start = start_build();
    struct rte_lpm_config config = {.max_rules = ENTRIES, .number_tbl8s = ENTRIES};
    struct rte_lpm *lpm = rte_lpm_create("lpm", 0, &config);
    uint32_t hop = 0;

    require(lpm, "rte_lpm_create");
    for (size_t i = 0; i < ENTRIES; i++)
        require(rte_lpm_add(lpm, addresses[i], prefix_length(P4_MATCH_LPM, i), i) == 0, "rte_lpm");
    REPORT("lpm: rte_lpm", start, rte_lpm_lookup(lpm, keys[i], &hop) ? 0 : hop);
    rte_lpm_free(lpm);
}

static void time_rte_fib(void)
{
    struct start start = start_build();
    struct rte_fib_conf config = {
        .type = RTE_FIB_DIR24_8,
        .max_routes = ENTRIES,
        .dir24_8 = {.nh_sz = RTE_FIB_DIR24_8_4B, .num_tbl8 = ENTRIES},
    };
    struct rte_fib *fib = rte_fib_create("fib", 0, &config);
    uint64_t hop;

    require(fib, "rte_fib_create");
    for (size_t i = 0; i < ENTRIES; i++)
        require(rte_fib_add(fib, addresses[i], prefix_length(P4_MATCH_LPM, i), i) == 0, "rte_fib");
    REPORT("lpm: rte_fib", start, rte_fib_lookup_bulk(fib, &keys[i], &hop, 1));
    rte_fib_free(fib);
}

static void time_rte_hash(void)
{
    struct start start = start_build();
    struct rte_hash_parameters config = {
        .name = "hash", .entries = 2 * ENTRIES, .key_len = 4, .hash_func = rte_hash_crc};
    struct rte_hash *hash = rte_hash_create(&config);

    require(hash, "rte_hash_create");
    for (size_t i = 0; i < ENTRIES; i++)
        require(rte_hash_add_key(hash, &addresses[i]) >= 0, "rte_hash");
    REPORT("exact: rte_hash", start, rte_hash_lookup(hash, &keys[i]));
    rte_hash_free(hash);
}

RTE_ACL_RULE_DEF(acl_rule, 2);

static uint32_t classify(const struct rte_acl_ctx *acl, uint32_t key)
{
    uint32_t input[2] = {0, htobe32(key)};
    const uint8_t *inputs = (const uint8_t *)input;
    uint32_t result;

    rte_acl_classify(acl, &inputs, &result, 1, 1);
    return result;
}

static void time_rte_acl(void)
{
    struct start start = start_build();
    struct rte_acl_param parameters = {"acl", 0, sizeof(struct acl_rule), ENTRIES};
    /* rte_acl demands a first field of one byte. */
    struct rte_acl_config config = {
        .num_categories = 1,
        .num_fields = 2,
        .defs = {{RTE_ACL_FIELD_TYPE_BITMASK, 1, 0, 0, 0},
                 {RTE_ACL_FIELD_TYPE_BITMASK, 4, 1, 1, 4}},
    };
    struct rte_acl_ctx *acl = rte_acl_create(&parameters);

    require(acl, "rte_acl_create");
    for (size_t i = 0; i < ENTRIES; i++) {
        struct acl_rule rule = {.data = {1, (int32_t)i + 1, i + 1}};

        rule.field[1].mask_range.u32 = mask_of(P4_MATCH_TERNARY, i);
        rule.field[1].value.u32 = addresses[i] & mask_of(P4_MATCH_TERNARY, i);
        require(rte_acl_add_rules(acl, (const struct rte_acl_rule *)&rule, 1) == 0, "rte_acl");
    }
    require(rte_acl_build(acl, &config) == 0, "rte_acl_build");
    REPORT("ternary: rte_acl", start, classify(acl, keys[i]));
    rte_acl_free(acl);
}

/* The context is the `next` to give. */
void p4_extern_weir_dpi(void *context, struct weir_dpi_request *request, struct weir_host *host,
                        struct weir_dpi_result *result)
{
    (void)request;
    (void)host;
    *result = (struct weir_dpi_result){.next = *(const uint8_t *)context};
}

static uint8_t *put_groups(uint8_t *at, uint32_t table, uint32_t action, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        at = put_head(at, table, action, P4_SET);
        at = put(put_group_key(at, addresses[i], mask_of(P4_MATCH_LPM, i)), 1, 4);
    }
    return at;
}

static void time_pipeline(const char *name, size_t prefixes, uint8_t next)
{
    static uint8_t entries[2 * ENTRIES * 32];
    static uint8_t frames[KEYS][FRAME_BYTES];
    static const uint8_t tcp_frame[FRAME_BYTES] = {
        [12] = 0x08, [14] = 0x45, [17] = 50, [23] = WEIR_PROTOCOL_TCP, [46] = 0x50};
    uint8_t *end = put_head(entries, TABLE_FORWARD, ACTION_SEND, P4_SET);

    end = put(put(put(end, 0, 2), 0x1ff, 2), 1, 2);
    end = put_groups(end, TABLE_SOURCE_GROUPS_V4, ACTION_SET_SOURCE_GROUPS, prefixes);
    end = put_groups(end, TABLE_DESTINATION_GROUPS_V4, ACTION_SET_DESTINATION_GROUPS, prefixes);
    for (size_t i = 0; i < KEYS; i++) {
        memcpy(frames[i], tcp_frame, FRAME_BYTES);
        put(put(frames[i] + SOURCE_AT, keys[i], 4), keys[KEYS - 1 - i], 4);
    }

    struct start start = start_build();
    struct p4_pipeline *pipeline = p4_pipeline_create();
    struct p4_worker *worker = pipeline ? p4_pipeline_add_worker(pipeline) : NULL;

    require(worker && !p4_pipeline_load(pipeline, entries, end - entries), name);
    p4_worker_enter(worker);
    require(p4_worker_run(worker, 0, frames[0], FRAME_BYTES, 0, &next), name);
    REPORT(name, start, p4_worker_run(worker, 0, frames[i], FRAME_BYTES, 0, &next));
    p4_worker_leave(worker);
    p4_pipeline_destroy(pipeline);
}

static void time_writes(void)
{
    enum {
        BATCH = ENTRIES / 2,
        ENTRY_BYTES = 24,
    };
    static uint8_t entries[ENTRIES][ENTRY_BYTES];
    struct p4_pipeline *pipeline = p4_pipeline_create();

    require(pipeline, "p4_pipeline_create");
    for (size_t i = 0; i < ENTRIES; i++) {
        uint8_t *at = put_head(entries[i], TABLE_BLOCK_SOURCE_V4, ACTION_BLOCK, P4_SET);

        put(put(at, addresses[i], 4), UINT32_MAX, 4);
    }

    double start = cpu_nanoseconds();

    require(!p4_pipeline_load(pipeline, entries, BATCH * sizeof *entries), "a batch");

    double loaded = cpu_nanoseconds();

    for (size_t i = BATCH; i < ENTRIES; i++)
        require(!p4_pipeline_load(pipeline, entries[i], sizeof *entries), "a write");
    printf("%d block list entries at once: %.1f ms; as many more, one at a time: %.1f us each\n",
           BATCH, (loaded - start) / 1e6, (cpu_nanoseconds() - loaded) / BATCH / 1e3);
    p4_pipeline_destroy(pipeline);
}

int main(int argc, char **argv)
{
    char *options[] = {argv[0],
                       "--no-huge",
                       "--no-pci",
                       "-m1024",
                       "--no-shconf",
                       "--no-telemetry",
                       "--log-level=lib.*:error"};

    (void)argc;
    require(rte_eal_init(RTE_DIM(options), options) >= 0, "rte_eal_init");
    rte_srand(1);
    for (size_t i = 0; i < ENTRIES; i++)
        addresses[i] = (uint32_t)rte_rand();
    for (size_t i = 0; i < KEYS; i++)
        keys[i] = rte_rand_max(8) ? (uint32_t)rte_rand() : addresses[rte_rand_max(ENTRIES)];

    printf("%-36s %9s %9s %9s\n", "", "ns each", "load ms", "MB");
    time_pipeline("pipeline: no prefixes", 0, WEIR_NEXT_POLICY);
    time_pipeline("pipeline: no prefixes, to the host", 0, WEIR_NEXT_HOST);
    time_pipeline("pipeline: prefixes in two tables", ENTRIES, WEIR_NEXT_POLICY);
    time_own("lpm: Weir", P4_MATCH_LPM);
    time_rte_lpm();
    time_rte_fib();
    time_own("exact: Weir", P4_MATCH_EXACT);
    time_rte_hash();
    time_own("ternary: Weir", P4_MATCH_TERNARY);
    time_rte_acl();
    time_writes();
    return rte_eal_cleanup();
}
