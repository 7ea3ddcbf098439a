#include "microc/store.h"

#include "microc/lock.h"
#include "microc/lookout.h"

#define BLOCK(job, number) ((job)->engine->config.blocks + (number))

/* An index is a block whose bytes are slots: one for each block of a stretch of the stream. */
#define INDEX_SLOTS (WEIR_BLOCK_BYTES / 4)
#define INDEX_SPAN (INDEX_SLOTS * WEIR_BLOCK_BYTES)
#define SLOTS(index) ((link_ptr)(WEIR_MEM void *)(index)->bytes)
#define SLOT_OF(index, position) (((position) - (index)->at) / WEIR_BLOCK_BYTES)

/* A word that names a block. */
typedef WEIR_MEM uint32_t *link_ptr;

uint32_t weir_store_take_block(weir_job_ptr job)
{
    weir_engine_ptr engine = job->engine;
    uint32_t number;

    weir_lock(&engine->pool_lock, 1);
    number = engine->free_blocks;
    if (number)
        engine->free_blocks = engine->config.blocks[number].next;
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
    engine->config.blocks[number].next = engine->free_blocks;
    engine->free_blocks = number;
    engine->blocks_held--;
    weir_clear_bits(&engine->pool_lock, 1);
}

/* The linked block if it begins at or before `at`, or else null. */
static weir_block_ptr begun_by(weir_job_ptr job, link_ptr link, uint32_t at)
{
    return *link && !WEIR_BEFORE(at, BLOCK(job, *link)->at) ? BLOCK(job, *link) : 0;
}

static void free_first(weir_job_ptr job, link_ptr list, weir_block_ptr first)
{
    uint32_t number = *list;

    *list = first->next;
    weir_store_return_block(job, number);
}

void weir_store_free_before(weir_job_ptr job, weir_side_ptr side, uint32_t at)
{
    weir_block_ptr block;

    while ((block = begun_by(job, &side->first_block, at - WEIR_BLOCK_BYTES)) != 0) {
        weir_block_ptr index = BLOCK(job, side->first_index);
        uint32_t slot = SLOT_OF(index, block->at);

        if (slot < index->slots_used) {
            SLOTS(index)[slot] = 0;
            if (slot + 1 == index->slots_used)
                free_first(job, &side->first_index, index);
        }
        if (block->has_early)
            (void)weir_fetch_and_add(&job->engine->blocks_early, 0xffffffffu);
        if (!--side->block_count)
            side->last_block = 0;
        free_first(job, &side->first_block, block);
    }
}

void weir_store_free_all(weir_job_ptr job, weir_side_ptr side)
{
    if (WEIR_HAS_SCAN(side))
        weir_lookout_free(job, side);
    weir_store_free_before(job, side, BLOCK(job, side->last_block)->at + WEIR_BLOCK_BYTES);
}

static link_ptr walk_past(weir_job_ptr job, link_ptr link, uint32_t at)
{
    weir_block_ptr block;

    while ((block = begun_by(job, link, at)) != 0)
        link = &block->next;
    return link;
}

/* A link to the block of `at`, or else the list's link where that block belongs. */
static link_ptr seek(weir_job_ptr job, uint32_t at)
{
    link_ptr link = &job->own->last_block;
    link_ptr indexes = &job->own->first_index;
    weir_block_ptr index;

    if (!begun_by(job, link, at)) {
        link = &job->own->first_block;
        for (; (index = begun_by(job, indexes, at)) != 0; indexes = &index->next) {
            /* The last slot is never empty, and to read it would be a cache miss. */
            link_ptr slot = SLOTS(index) + index->slots_used - 1;

            if (SLOT_OF(index, at) < index->slots_used) {
                for (slot = SLOTS(index) + SLOT_OF(index, at); !*slot && slot != SLOTS(index);)
                    slot--;
                if (!*slot)
                    break;
            }
            link = slot;
        }
    }
    return walk_past(job, link, at - WEIR_BLOCK_BYTES);
}

static weir_block_ptr find_block(weir_job_ptr job, uint32_t at)
{
    return begun_by(job, seek(job, at), at);
}

/* The block at `link` if it begins at `start`, or else a new one. Null if the pool is empty. */
static weir_block_ptr claim(weir_job_ptr job, link_ptr link, uint32_t start)
{
    weir_block_ptr block = begun_by(job, link, start);
    uint32_t number;

    if (!block && (number = weir_store_take_block(job)) != 0) {
        block = BLOCK(job, number);
        block->at = start;
        block->has_early = block->slots_used = 0;
        block->next = *link;
        *link = number;
    }
    return block;
}

static void add_to_index(weir_job_ptr job, uint32_t number, uint32_t at)
{
    uint32_t offset = (at - job->own->origin) % INDEX_SPAN;
    uint32_t slot = offset / WEIR_BLOCK_BYTES;
    link_ptr link = walk_past(job, &job->own->first_index, at - INDEX_SPAN);
    weir_block_ptr index = claim(job, link, at - offset);

    if (!index)
        return;
    while (index->slots_used <= slot)
        SLOTS(index)[index->slots_used++] = 0;
    SLOTS(index)[slot] = number;
}

/* Null if the pool is empty. */
static weir_block_ptr find_or_add_block(weir_job_ptr job, uint32_t at)
{
    weir_side_ptr side = job->own;
    link_ptr link = seek(job, at);
    uint32_t found = *link;
    weir_block_ptr block = claim(job, link, at - WEIR_BLOCK_OFFSET(side, at));

    if (*link != found) {
        if (!found)
            side->last_block = *link;
        /* So a walk passes no more blocks than an orderly side has. */
        if (++side->block_count > WEIR_ORDERLY_BLOCKS)
            add_to_index(job, *link, at);
    }
    return block;
}

WEIR_MEM uint8_t *weir_store_bytes(weir_job_ptr job, uint32_t at)
{
    weir_block_ptr block = find_block(job, at);

    return block ? block->bytes + (at - block->at) : 0;
}

#define PRESENT 0xffffffffu
#define ABSENT 0u

/* How many of the `most` bytes from `at`, all in one block, are early ones (PRESENT) or not. */
static uint32_t count_run(weir_block_ptr block, uint32_t at, uint32_t most, uint32_t wanted)
{
    uint32_t first;
    uint32_t run = 0;

    if (!block || !block->has_early)
        return most & ~wanted;
    first = at - block->at;
    while (run < most) {
        uint32_t bit = (first + run) % 32;
        uint32_t others = (block->present[(first + run) / 32] ^ wanted) >> bit;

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
        } else {
            uint32_t absent = count_run(block, from, run, ABSENT);

            from += absent;
            if (absent)
                continue;
            run = count_run(block, from, run, PRESENT);
        }
        if (weir_differ(block->bytes + (from - block->at),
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
    uint32_t has_hole = (at - side->edge) | (side->high - side->edge);

    while (at != end) {
        weir_block_ptr block = find_or_add_block(job, at);
        uint32_t run = common_run(job, at);

        if (!block)
            return 0;
        if (has_hole) {
            uint32_t stored = count_run(block, at, run, PRESENT);

            at += stored;
            if (stored)
                continue;
            run = count_run(block, at, run, ABSENT);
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
        link_ptr link = seek(job, at);
        weir_block_ptr block = begun_by(job, link, at);
        /* A hole is crossed in one step, however many blocks it could hold. */
        uint32_t end = block   ? block->at + WEIR_BLOCK_BYTES
                       : *link ? BLOCK(job, *link)->at
                               : job->own->high;
        uint32_t run = count_run(block, at, end - at, present ? PRESENT : ABSENT);
        if (!run)
            break;
        at += run;
    }
    return at;
}

void weir_store_make_early(weir_job_ptr job)
{
    uint32_t at = job->own->kept_from;
    uint32_t end = job->own->edge;

    while (at != end) {
        weir_block_ptr block = find_block(job, at);
        uint32_t run = WEIR_MIN(block->at + WEIR_BLOCK_BYTES - at, end - at);

        mark_present(job, block, at, run);
        at += run;
    }
}
