/* The inside of a pipeline and its workers, for the runtime and the generated code. */
#ifndef WEIR_P4_STATE_H
#define WEIR_P4_STATE_H

#include "targets/dpdk/p4/meters.h"
#include "targets/dpdk/p4/pipeline.h"
#include "targets/dpdk/p4/replicas.h"
#include "targets/dpdk/p4/table_edit.h"

enum {
    P4_CACHE_LINE = 64,
    P4_DIGEST_SLOTS = 16384,
    /* The id and the time. */
    P4_DIGEST_HEAD_BYTES = 12,
};

/* The values of `instance_type` in bmv2. */
enum p4_instance_type {
    P4_INGRESS_CLONE = 1,
    P4_EGRESS_CLONE = 2,
    P4_REPLICATION = 5,
};

/* All that a load replaces at once. */
struct p4_version {
    uint64_t number;
    uint64_t default_actions[P4_TABLE_SLOTS][P4_ACTION_WORDS];
    struct p4_table tables[P4_TABLE_SLOTS];
    struct p4_meter_spans meters[P4_METER_SLOTS];
    struct p4_replicas replicas;
};

struct p4_count {
    uint64_t packets;
    uint64_t bytes;
};

struct p4_departure {
    struct p4_output output;
    /* The second is for what changes after an egress clone has taken the first. */
    struct p4_edited_headers edits[2];
    uint8_t head[P4_HEAD_BYTES];
};

/* A clone or multicast copy that waits for egress. */
struct p4_copy {
    enum p4_instance_type type;
    struct p4_replica replica;
    const struct p4_saved_packet *saved;
    struct p4_departure departure;
};

struct p4_digest {
    uint16_t size;
    uint8_t bytes[P4_DIGEST_HEAD_BYTES + P4_DIGEST_BYTES];
};

struct p4_worker {
    /* Odd while it is entered. */
    _Atomic uint64_t crossings;
    /* Kept between packets, so that no packet pays for clearing them. */
    _Alignas(P4_CACHE_LINE) struct p4_extern_arguments arguments;
    struct p4_departure departure;
    size_t copy_count;
    struct p4_pipeline *pipeline;
    /* A copy, which saves each lookup a pointer. */
    struct p4_version version;
    bool is_overridden[P4_TABLE_SLOTS];
    uint64_t random_state;
    struct p4_digest staged_digest;
    struct p4_worker *next;
    _Atomic uint64_t lost_copies;
    _Atomic uint64_t lost_digests;
    _Atomic uint64_t digests_made;
    _Atomic uint64_t digests_taken;
    struct p4_count counters[P4_COUNTER_CELLS];
    struct p4_copy copies[P4_COPY_SLOTS];
    struct p4_saved_packet saved[P4_COPY_SLOTS];
    struct p4_digest digests[P4_DIGEST_SLOTS];
};

struct p4_pipeline {
    /* One of `versions`. The other is where a load prepares. */
    struct p4_version *_Atomic current;
    struct p4_version versions[2];
    uint64_t initial_default_actions[P4_TABLE_SLOTS][P4_ACTION_WORDS];
    struct p4_cell_pool cell_pools[P4_TABLE_SLOTS];
    struct p4_worker *workers;
    size_t worker_count;
    /* So that a busy worker's digests do not keep out the others'. */
    struct p4_worker *next_to_drain;
    char error[256];
    /* A counter is this plus each worker's count, so a write touches no worker. */
    struct p4_count counter_offsets[P4_COUNTER_CELLS];
    _Alignas(P4_CACHE_LINE) struct p4_meter_cell meter_cells[P4_METER_CELLS];
    _Atomic uint64_t register_cells[P4_REGISTER_CELLS];
};

/* Says which table or array of the entry the error is about. */
const char *p4_report(struct p4_pipeline *pipeline, const struct p4_entry *entry,
                      const char *error);

/* Loads what the P4 source gives, which may be const for everyone else. */
bool p4_load_initial_entries(struct p4_pipeline *pipeline);

/* Makes `next` the current version, and waits until no worker uses the earlier one. */
void p4_publish(struct p4_pipeline *pipeline, struct p4_version *next);

#endif
