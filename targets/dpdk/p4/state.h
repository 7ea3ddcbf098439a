/* The inside of a pipeline, for the runtime and the generated code. */
#ifndef WEIR_P4_STATE_H
#define WEIR_P4_STATE_H

#include "targets/dpdk/p4/pipeline.h"
#include "targets/dpdk/p4/table.h"

struct p4_pipeline {
    /* Kept between packets, so that no packet pays for clearing them. */
    struct p4_extern_arguments arguments;
    uint64_t default_actions[P4_TABLE_SLOTS][P4_ACTION_WORDS];
    struct p4_table tables[P4_TABLE_SLOTS];
    uint8_t head[P4_HEAD_BYTES];
    char error[256];
    uint64_t counter_cells[P4_COUNTER_CELLS];
};

#endif
