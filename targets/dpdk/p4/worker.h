/* What the generated code asks of its worker. */
#ifndef WEIR_P4_WORKER_H
#define WEIR_P4_WORKER_H

#include "targets/dpdk/p4/state.h"

/*
 * Queues a copy for each replica in the list, and returns where to save the packet for them, or
 * NULL if there is none.
 */
struct p4_saved_packet *p4_worker_copy(struct p4_worker *worker, enum p4_instance_type type,
                                       uint32_t list);

/* Returns `size` zeros to put the fields in before sending. */
uint8_t *p4_worker_stage_digest(struct p4_worker *worker, uint32_t id, uint64_t nanoseconds,
                                size_t size);
void p4_worker_send_digest(struct p4_worker *worker);

/* From `low` to `high` inclusive. */
uint64_t p4_worker_random(struct p4_worker *worker, uint64_t low, uint64_t high);

static inline void p4_truncate(struct p4_output *output, uint32_t length)
{
    if (output->head_length > length)
        output->head_length = length;
    if (output->tail_length > length - output->head_length)
        output->tail_length = length - output->head_length;
}

static inline uint64_t p4_register_get(const struct p4_pipeline *pipeline, size_t cell)
{
    return atomic_load_explicit(&pipeline->register_cells[cell], memory_order_relaxed);
}

static inline void p4_register_set(struct p4_pipeline *pipeline, size_t cell, uint64_t value)
{
    atomic_store_explicit(&pipeline->register_cells[cell], value, memory_order_relaxed);
}

#endif
