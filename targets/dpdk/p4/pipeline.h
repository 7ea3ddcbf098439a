/* A P4 program, translated to C. A pipeline belongs to one thread. */
#ifndef WEIR_P4_PIPELINE_H
#define WEIR_P4_PIPELINE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Generated: the P4_COUNTER_* ids, and the p4_extern_* functions that the target must define. */
#include "targets/dpdk/p4/program.h"

struct p4_pipeline;

/*
 * The frame that leaves is `head` followed by `tail`. The head holds rewritten headers, is empty
 * when there are none, and lasts until the next run. The tail points into the input frame.
 */
struct p4_output {
    uint32_t port;
    const uint8_t *head;
    uint32_t head_length;
    const uint8_t *tail;
    uint32_t tail_length;
};

/* Returns NULL when out of memory. */
struct p4_pipeline *p4_pipeline_create(void);
void p4_pipeline_destroy(struct p4_pipeline *pipeline);

/*
 * Adds entries encoded by control_plane/p4_entries.py. An entry replaces an earlier one with the
 * same match and priority. Returns NULL, or else an error that lasts until the next load, in which
 * case no table has changed.
 */
const char *p4_pipeline_load(struct p4_pipeline *pipeline, const void *entries, size_t size);

/* Returns 0 for a counter or an index that does not exist. */
uint64_t p4_counter_read(const struct p4_pipeline *pipeline, uint32_t id, uint32_t index);

/*
 * Runs one frame through the program, and returns false if it is dropped. The frame is only read,
 * though an extern that can reach it through its context may write to the unparsed part.
 */
bool p4_pipeline_run(struct p4_pipeline *pipeline, uint32_t ingress_port, const uint8_t *frame,
                     uint32_t length, void *extern_context, struct p4_output *out);

#endif
