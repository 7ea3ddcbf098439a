#include "microc/store.h"

#include "microc/lock.h"
#include "microc/lookout.h"

#define BLOCK(job, number) ((job)->engine->config.blocks + (number))

#define LEAP_BLOCKS 32u

uint32_t weir_store_take_block(weir_job_ptr job)
{
    weir_engine_ptr engine = job->engine;
    uint32_t number;

    weir_lock(&engine->pool_lock, 1);
    number = engine->free_blocks;
    if (number)
        engine->free_blocks = BLOCK(job, number)->next;
    else if (engine->blocks_made + 1 < engine->config.block_count)
        number = ++engine->blocks_made;
    engine->blocks_held += number != 0;
    weir_clear_bits(&engine->pool_lock, 1);
    return number;
}

void weir_store_return_block(weir_job_ptr job, uint32_t number)
{
    weir_engine_ptr engine = job->engine;

    weir_lock(&engine->pool_lock, 1);
    BLOCK(job, number)->next = engine->free_blocks;
    engine->free_blocks = number;
    engine->blocks_held--;
    weir_clear_bits(&engine->pool_lock, 1);
}

static void free_first_block(weir_job_ptr job, weir_side_ptr side)
{
    uint32_t number = side->first_block;
    weir_block_ptr block = BLOCK(job, number);

    side->first_block = block->next;
    side->block_count--;
    if (block->has_early)
        (void)weir_fetch_and_add(&job->engine->blocks_early, 0xffffffffu);
    if (block->next)
        BLOCK(job, block->next)->previous = 0;
    else
        side->last_block = 0;
    if (side->cursor_block == number)
        side->cursor_block = block->next;
    weir_store_return_block(job, number);
}

void weir_store_free_before(weir_job_ptr job, weir_side_ptr side, uint32_t at)
{
    while (side->first_block &&
           !WEIR_BEFORE(at, BLOCK(job, side->first_block)->at + WEIR_BLOCK_BYTES))
        free_first_block(job, side);
}

void weir_store_free_all(weir_job_ptr job, weir_side_ptr side)
{
    if (WEIR_HAS_SCAN(side))
        weir_lookout_free(job, side);
    while (side->first_block)
        free_first_block(job, side);
}

/* Leaves leaps behind, or segments at chosen places would each cost a walk of the whole list. */
static uint32_t walk_forward(weir_job_ptr job, uint32_t number, uint32_t at)
{
    weir_block_ptr start = BLOCK(job, number);
    uint32_t steps = 0;

    for (;;) {
        weir_block_ptr block = BLOCK(job, number);

        if (steps++ == LEAP_BLOCKS) {
            start->leap = number;
        } else if (block->leap && !WEIR_BEFORE(at, BLOCK(job, block->leap)->at)) {
            number = block->leap;
        } else if (!WEIR_BEFORE(at, BLOCK(job, block->next)->at)) {
            number = block->next;
            continue;
        } else {
            return number;
        }
        start = BLOCK(job, number);
        steps = 0;
    }
}

/* The last block that begins at or before `at`, or 0. Either end of the list takes no walk. */
static uint32_t seek(weir_job_ptr job, uint32_t at)
{
    weir_side_ptr side = job->own;
    uint32_t number = side->last_block;

    if (!number || !WEIR_BEFORE(at, BLOCK(job, number)->at))
        return number;
    number = side->first_block;
    if (WEIR_BEFORE(at, BLOCK(job, number)->at))
        return 0;
    if (at - BLOCK(job, number)->at < WEIR_BLOCK_BYTES)
        return number;

    if (!WEIR_BEFORE(at + LEAP_BLOCKS * WEIR_BLOCK_BYTES, BLOCK(job, side->cursor_block)->at))
        number = side->cursor_block;
    while (WEIR_BEFORE(at, BLOCK(job, number)->at))
        number = BLOCK(job, number)->previous;
    return side->cursor_block = walk_forward(job, number, at);
}

static weir_block_ptr find_block(weir_job_ptr job, uint32_t at)
{
    uint32_t number = seek(job, at);

    return number && at - BLOCK(job, number)->at < WEIR_BLOCK_BYTES ? BLOCK(job, number) : 0;
}

static weir_block_ptr add_block(weir_job_ptr job, uint32_t at)
{
    weir_side_ptr side = job->own;
    uint32_t previous = seek(job, at);
    uint32_t number = weir_store_take_block(job);
    weir_block_ptr block = BLOCK(job, number);
    WEIR_MEM uint32_t *link = previous ? &BLOCK(job, previous)->next : &side->first_block;

    if (!number)
        return 0;
    block->at = at - WEIR_BLOCK_OFFSET(side, at);
    block->has_early = block->leap = 0;
    block->previous = previous;
    block->next = *link;
    *link = number;
    if (block->next)
        BLOCK(job, block->next)->previous = number;
    else
        side->last_block = number;
    side->cursor_block = number;
    side->block_count++;
    return block;
}

WEIR_MEM uint8_t *weir_store_bytes(weir_job_ptr job, uint32_t at)
{
    weir_block_ptr block = find_block(job, at);

    return block ? block->bytes + (at - block->at) : 0;
}

/* How many of the `most` bytes from `at`, all in one block, are early ones (or are not). */
static uint32_t count_run(weir_block_ptr block, uint32_t at, uint32_t most, int present)
{
    uint32_t first;
    uint32_t run = 0;

    if (!block || !block->has_early)
        return present ? 0 : most;
    first = at - block->at;
    while (run < most) {
        uint32_t bit = (first + run) % 32;
        uint32_t word = block->present[(first + run) / 32];
        uint32_t others = (present ? ~word : word) >> bit;

        if (others) {
            for (; !(others & 1); others >>= 1)
                run++;
            break;
        }
        run += 32 - bit;
    }
    return WEIR_MIN(run, most);
}

static void mark_present(weir_job_ptr job, weir_block_ptr block, uint32_t at, uint32_t length)
{
    uint32_t first = at - block->at;

    if (!block->has_early) {
        weir_zero(block->present, sizeof block->present);
        (void)weir_fetch_and_add(&job->engine->blocks_early, 1);
    }
    block->has_early = 1;
    while (length) {
        uint32_t bits = WEIR_MIN(length, 32 - first % 32);

        block->present[first / 32] |= 0xffffffffu >> (32 - bits) << first % 32;
        first += bits;
        length -= bits;
    }
}

static uint32_t frame_offset(weir_job_ptr job, uint32_t at)
{
    return job->message->payload_offset + (at - job->message->payload_at);
}

/* How much of the payload from `at` is contiguous in both the frame and the store. */
static uint32_t common_run(weir_job_ptr job, uint32_t at)
{
    uint32_t left = job->message->payload_at + job->message->payload_length - at;
    uint32_t run = weir_frame_run(job->frame, frame_offset(job, at));

    left = WEIR_MIN(left, WEIR_STORE_RUN(job, at));
    return WEIR_MIN(left, run);
}

int weir_store_contradicts(weir_job_ptr job, uint32_t from)
{
    weir_side_ptr side = job->own;
    uint32_t end = job->message->payload_at + job->message->payload_length;

    end = WEIR_EARLIER(end, side->high);
    while (WEIR_BEFORE(from, end)) {
        weir_block_ptr block = find_block(job, from);
        uint32_t run = common_run(job, from);

        if (WEIR_BEFORE(from, side->edge)) {
            run = WEIR_MIN(run, side->edge - from);
        } else if (count_run(block, from, 1, 1)) {
            run = count_run(block, from, run, 1);
        } else {
            from += count_run(block, from, run, 0);
            continue;
        }
        if (weir_differ(weir_store_bytes(job, from),
                        weir_frame_bytes(job->frame, frame_offset(job, from)), run))
            return 1;
        from += run;
    }
    return 0;
}

int weir_store_payload(weir_job_ptr job)
{
    weir_side_ptr side = job->own;
    uint32_t at = WEIR_LATER(job->message->payload_at, side->edge);
    uint32_t end = job->message->payload_at + job->message->payload_length;
    int orderly = at == side->edge && side->high == side->edge;

    while (at != end) {
        weir_block_ptr block = find_block(job, at);
        uint32_t run = common_run(job, at);

        if (!block)
            block = add_block(job, at);
        if (!block)
            return 0;
        if (!orderly) {
            if (count_run(block, at, 1, 1)) {
                at += count_run(block, at, run, 1);
                continue;
            }
            run = count_run(block, at, run, 0);
            mark_present(job, block, at, run);
            side->high = WEIR_LATER(side->high, at + run);
        }
        weir_copy(block->bytes + (at - block->at),
                  weir_frame_bytes(job->frame, frame_offset(job, at)), run);
        at += run;
    }
    return 1;
}

uint32_t weir_store_run_end(weir_job_ptr job, uint32_t at, int present)
{
    while (WEIR_BEFORE(at, job->own->high)) {
        uint32_t run = count_run(find_block(job, at), at, WEIR_STORE_RUN(job, at), present);

        if (!run)
            break;
        at += run;
    }
    return at;
}

void weir_store_make_early(weir_job_ptr job)
{
    uint32_t at = job->own->kept_from;

    while (at != job->own->edge) {
        uint32_t run = WEIR_MIN(WEIR_STORE_RUN(job, at), job->own->edge - at);

        mark_present(job, find_block(job, at), at, run);
        at += run;
    }
}
