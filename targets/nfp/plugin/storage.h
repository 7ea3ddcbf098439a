/* The plugin's memory. placement.py chooses the sizes, and images.py fills the symbols. */
#ifndef WEIR_NFP_STORAGE_H
#define WEIR_NFP_STORAGE_H

#include "microc/dpi.h"
#include "weir_symbols.h"

#define WEIR_ROW 256u
#define WEIR_FLOWS (WEIR_BUCKETS * WEIR_WAYS + 1)

/* How many payload words each lane reads at once. Local memory has no room for more. */
#define WEIR_AHEAD_WORDS 2

#define WEIR_ASSERT(name, condition) typedef char weir_assert_##name[(condition) ? 1 : -1]

struct weir_lanes {
    const WEIR_MEM uint16_t *transitions;
    const WEIR_MEM uint8_t *bytes;
    uint32_t count;
    uint32_t stride;
    uint32_t step;
    uint32_t steps;
    uint32_t states[WEIR_LANES];
    uint32_t ahead[WEIR_LANES][WEIR_AHEAD_WORDS];
};

struct weir_thread {
    struct weir_job job;
    struct weir_frame frame;
    struct weir_lanes lanes;
    /* The packet's bank, and the automaton in it whose first rows have copies. */
    uint32_t bank;
    const WEIR_MEM uint16_t *hot;
};

/* Each is X(qualifiers, declaration). A plain global is private to each thread. */
#define WEIR_PRIVATE_SYMBOLS(X)               \
    X(__lmem, struct weir_thread weir_thread) \
    X(__imem, struct weir_scratch weir_scratch)

/* These two start as zeros. */
#define WEIR_CONTROL_SYMBOLS(X)                            \
    X(__imem __export, struct weir_firmware weir_firmware) \
    X(__imem __export, struct weir_control weir_control)

#define WEIR_CHIP_SYMBOLS(X)                                                  \
    X(__imem __export, struct weir_engine weir_engine)                        \
    X(__imem __export, uint16_t weir_imem_rows[2][WEIR_IMEM_ROWS * WEIR_ROW]) \
    X(__emem __export, uint8_t weir_tables[2][WEIR_BANK_BYTES])               \
    X(__emem __export, struct weir_bucket weir_buckets[WEIR_BUCKETS])         \
    X(__emem __export, struct weir_flow weir_flows[WEIR_FLOWS])               \
    X(__emem __export, struct weir_block weir_blocks[WEIR_BLOCKS])

#define WEIR_ISLAND_SYMBOLS(X)                                                                   \
    X(__declspec(cls export scope(island)), uint16_t weir_cls_rows[2][WEIR_CLS_ROWS * WEIR_ROW]) \
    X(__declspec(ctm export scope(island)), uint16_t weir_ctm_rows[2][WEIR_CTM_ROWS * WEIR_ROW])

#endif
