/* The control thread's access to counters, meters and registers. */
#ifndef WEIR_P4_CELLS_H
#define WEIR_P4_CELLS_H

#include "targets/dpdk/p4/state.h"

void p4_counter_write(struct p4_pipeline *pipeline, const struct p4_array_description *counter,
                      size_t index, struct p4_count value);

/* The value is two words, the high one first. */
void p4_register_write(struct p4_pipeline *pipeline, const struct p4_array_description *array,
                       size_t index, const uint64_t *value);

static inline size_t p4_meter_index(const struct p4_array_description *meter)
{
    return (size_t)(meter - p4_program.meters.items);
}

#endif
