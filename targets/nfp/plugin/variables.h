/* Defines what storage.h lists. The firmware is one unit, so a header may. */
#ifndef WEIR_NFP_VARIABLES_H
#define WEIR_NFP_VARIABLES_H

#include "targets/nfp/plugin/storage.h"

/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define DEFINE_PRIVATE(qualifiers, declaration) qualifiers declaration;
#define DEFINE_SHARED(qualifiers, declaration) qualifiers __align(64) declaration;
#define DEFINE_ZEROED(qualifiers, declaration) qualifiers __align(64) declaration = {0};
/* NOLINTEND(bugprone-macro-parentheses) */

WEIR_PRIVATE_SYMBOLS(DEFINE_PRIVATE)
WEIR_CONTROL_SYMBOLS(DEFINE_ZEROED)
WEIR_CHIP_SYMBOLS(DEFINE_SHARED)
WEIR_ISLAND_SYMBOLS(DEFINE_SHARED)

/* What placement.py set aside for each. */
WEIR_ASSERT(ways_agree, WEIR_WAYS == WEIR_PLACED_WAYS);
WEIR_ASSERT(flow_fits, sizeof(struct weir_flow) <= WEIR_ROOM_FOR_FLOW);
WEIR_ASSERT(block_fits, sizeof(struct weir_block) <= WEIR_ROOM_FOR_BLOCK);
WEIR_ASSERT(bucket_fits, sizeof(struct weir_bucket) <= WEIR_ROOM_FOR_BUCKET);
WEIR_ASSERT(scratch_fits, sizeof(struct weir_scratch) <= WEIR_ROOM_FOR_SCRATCH);
WEIR_ASSERT(engine_fits, sizeof(struct weir_engine) + sizeof(struct weir_control) +
                                 sizeof(struct weir_firmware) <=
                             WEIR_ROOM_FOR_ENGINE);

#endif
