/* Fetches for the engine's scan. A step starts every lane's read before it waits for any, and
 * takes a row from the nearest memory that has a copy of it. */
#include <nfp/cls.h>
#include <nfp/mem_bulk.h>

#include "targets/nfp/plugin/variables.h"

#define AHEAD_BYTES (4u * WEIR_AHEAD_WORDS)

/* The rows are dealt out in order: CLS has the first, then CTM, then IMEM. EMEM has them all. */
#define CLS_END (WEIR_CLS_ROWS * WEIR_ROW)
#define CTM_END (CLS_END + WEIR_CTM_ROWS * WEIR_ROW)
#define IMEM_END (CTM_END + WEIR_IMEM_ROWS * WEIR_ROW)

#define LANES (weir_thread.lanes)
#define IS_HOT (LANES.transitions == weir_thread.hot)

/* A transfer register or signal cannot be chosen at run time, so each lane has its own. */
#define EACH_LANE(X)   \
    X(0)               \
    if (count != 1) {  \
        X(1) X(2) X(3) \
    }
#define DECLARE_LANES(X) X(0) X(1) X(2) X(3)

WEIR_ASSERT(lanes_are_written_out, WEIR_LANES == 4 && WEIR_AHEAD_WORDS == 2);

void weir_lanes_start(const WEIR_MEM uint16_t *transitions, uint32_t state,
                      const WEIR_MEM uint8_t *bytes, uint32_t count, uint32_t stride,
                      uint32_t steps)
{
    LANES.transitions = transitions;
    LANES.bytes = bytes;
    LANES.count = count;
    LANES.stride = stride;
    LANES.step = 0;
    LANES.steps = steps;
    LANES.states[0] = state;
    LANES.states[1] = LANES.states[2] = LANES.states[3] = 0;
}

static void read_ahead(void)
{
#define DECLARE(lane)                                \
    __xread uint32_t words_##lane[WEIR_AHEAD_WORDS]; \
    SIGNAL done_##lane;
#define START(lane)                                                                             \
    __mem_read8(words_##lane, bytes + (size_t)(lane)*LANES.stride, size, AHEAD_BYTES, sig_done, \
                &done_##lane);
#define FINISH(lane)                        \
    __wait_for_all(&done_##lane);           \
    LANES.ahead[lane][0] = words_##lane[0]; \
    LANES.ahead[lane][1] = words_##lane[1];

    DECLARE_LANES(DECLARE)
    uint32_t count = LANES.count;
    WEIR_MEM uint8_t *bytes = (WEIR_MEM uint8_t *)LANES.bytes + LANES.step;
    uint32_t size = WEIR_MIN(LANES.steps - LANES.step, AHEAD_BYTES);

    EACH_LANE(START)
    EACH_LANE(FINISH)
#undef DECLARE
#undef START
#undef FINISH
}

/* Where the lane's next state is, or null if CLS has it. Leaves its index in place of the state. */
static WEIR_MEM uint16_t *locate(uint32_t lane)
{
    uint32_t word = LANES.ahead[lane][LANES.step / 4 % WEIR_AHEAD_WORDS];
    uint32_t index = LANES.states[lane] << 8 | (word >> (24 - 8 * (LANES.step % 4)) & 0xff);

    LANES.states[lane] = index;
    if (!IS_HOT || index >= IMEM_END)
        return (WEIR_MEM uint16_t *)LANES.transitions + index;
    if (index >= CTM_END)
        return (WEIR_MEM uint16_t *)&weir_imem_rows[weir_thread.bank][index - CTM_END];
    if (index >= CLS_END)
        return (WEIR_MEM uint16_t *)&weir_ctm_rows[weir_thread.bank][index - CLS_END];
    return 0;
}

static uint32_t read_from_cls(uint32_t index)
{
    __xread uint32_t pair;

    cls_read(&pair, &weir_cls_rows[weir_thread.bank][index & ~1u], sizeof pair);
    return index & 1 ? pair & 0xffff : pair >> 16;
}

static void step_lanes(void)
{
#define DECLARE(lane)             \
    __xread uint32_t next_##lane; \
    SIGNAL done_##lane;
#define START(lane)                                                     \
    entry = locate(lane);                                               \
    if (entry) {                                                        \
        __mem_read8(&next_##lane, entry, 2, 4, sig_done, &done_##lane); \
        started |= 1u << (lane);                                        \
    }
#define FINISH(lane)                            \
    if (started >> (lane)&1) {                  \
        __wait_for_all(&done_##lane);           \
        LANES.states[lane] = next_##lane >> 16; \
    }

    DECLARE_LANES(DECLARE)
    uint32_t count = LANES.count;
    WEIR_MEM uint16_t *entry;
    uint32_t started = 0;
    uint32_t lane;

    if (LANES.step % AHEAD_BYTES == 0)
        read_ahead();
    EACH_LANE(START)
    for (lane = 0; lane < count; lane++)
        if (!(started >> lane & 1))
            LANES.states[lane] = read_from_cls(LANES.states[lane]);
    EACH_LANE(FINISH)
    LANES.step++;
#undef DECLARE
#undef START
#undef FINISH
}

uint32_t weir_lanes_state(uint32_t lane)
{
    if (!lane)
        step_lanes();
    return LANES.states[lane];
}
