/*
 * A P4 program, translated to C. One control thread owns the pipeline and calls the p4_pipeline_*
 * functions. Each thread that runs packets has a worker, and never waits for the control thread.
 */
#ifndef WEIR_P4_PIPELINE_H
#define WEIR_P4_PIPELINE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Generated: the P4_COUNTER_* ids, and the p4_extern_* functions that the target must define. */
#include "targets/dpdk/p4/program.h"

struct p4_pipeline;
struct p4_worker;

/*
 * A frame that leaves is `head` followed by `tail`. The head holds rewritten headers and is empty
 * when there are none. The tail points into the input frame, which several outputs may share.
 */
struct p4_output {
    uint32_t port;
    const uint8_t *head;
    uint32_t head_length;
    const uint8_t *tail;
    uint32_t tail_length;
    /* The frame itself comes first, and then its clones and multicast copies. */
    const struct p4_output *next;
};

/* What workers had no room for. */
struct p4_losses {
    uint64_t digests;
    uint64_t copies;
};

/* Returns NULL when out of memory. */
struct p4_pipeline *p4_pipeline_create(void);
/* Frees its workers too. */
void p4_pipeline_destroy(struct p4_pipeline *pipeline);

/* Returns NULL when out of memory. */
struct p4_worker *p4_pipeline_add_worker(struct p4_pipeline *pipeline);

/*
 * Applies changes encoded by control_plane/p4_changes.py. A packet meets all of them or none, but
 * for the values of counters and registers. Returns NULL once no worker can still be using the
 * earlier state, so the calling thread must not have entered a worker. Otherwise nothing has
 * changed, and the result is an error that lasts until the next call.
 */
const char *p4_pipeline_load(struct p4_pipeline *pipeline, const void *changes, size_t size);

/*
 * Folds small changes into their tables, which makes lookups a little faster again. Call it, like
 * a load, when there has been no load for a while. It is free when there is nothing to fold.
 */
void p4_pipeline_tidy(struct p4_pipeline *pipeline);

/*
 * Answers reads of counters, meters and registers, encoded by control_plane/p4_changes.py. Returns
 * NULL and an answer for the caller to free, or else an error like a load's.
 */
const char *p4_pipeline_read(struct p4_pipeline *pipeline, const void *reads, size_t size,
                             uint8_t **answer, size_t *answer_size);

/* Packets, or bytes if it counts only those. 0 for a counter or an index that does not exist. */
uint64_t p4_counter_read(const struct p4_pipeline *pipeline, uint32_t id, uint32_t index);

/* Moves as many whole digests as fit into `buffer`, and returns their size. */
size_t p4_pipeline_take_digests(struct p4_pipeline *pipeline, uint8_t *buffer, size_t capacity);

struct p4_losses p4_pipeline_losses(const struct p4_pipeline *pipeline);

/*
 * Runs go between these two calls, and see the tables as they were on entering. A load waits for
 * each worker to leave, so enter for one burst, and leave before sleeping.
 */
void p4_worker_enter(struct p4_worker *worker);
void p4_worker_leave(struct p4_worker *worker);

/*
 * Runs one frame through the program. Returns what leaves, which lasts until the next run, or NULL.
 * The frame is only read, though an extern that can reach it through its context may write to the
 * unparsed part. The time drives meters and timestamps, and is by one clock for all workers.
 */
const struct p4_output *p4_worker_run(struct p4_worker *worker, uint32_t ingress_port,
                                      const uint8_t *frame, uint32_t length, uint64_t nanoseconds,
                                      void *extern_context);

/*
 * Sets a table's default action for this worker alone, whatever is loaded from now on. Its own
 * thread calls this, entered or not. Each parameter is one word, or two (high first) if it is
 * wider. Returns false if there is no such table or action.
 */
bool p4_worker_override(struct p4_worker *worker, uint32_t table_id, uint32_t action_id,
                        const uint64_t *parameters);

#endif
