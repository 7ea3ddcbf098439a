#include "host_fullmatch/protocols/pool.h"

#include <stdalign.h>
#include <stdlib.h>
#include <string.h>

#define SMALLEST_BLOCK 64u

/* AddressSanitizer finds a misuse only of what comes straight from the C library. */
#ifdef __SANITIZE_ADDRESS__
#define LARGEST_KEPT_BLOCK 0u
#else
#define LARGEST_KEPT_BLOCK grade_size(POOL_GRADES - 1)
#endif

struct block {
    alignas(max_align_t) size_t size; /* With this header. */
};

/* Each is a half or a third larger than the one before. */
static size_t grade_size(unsigned grade)
{
    return (size_t)(SMALLEST_BLOCK + grade % 2 * SMALLEST_BLOCK / 2) << grade / 2;
}

static unsigned grade_of(size_t size)
{
    if (size <= SMALLEST_BLOCK)
        return 0;
    unsigned grade = 2 * (31 - __builtin_clz((size - 1) / SMALLEST_BLOCK)) + 1;
    return grade + (size > grade_size(grade));
}

static struct block *take_block(struct pool *pool, size_t size)
{
    struct block *block = NULL;
    if (size <= LARGEST_KEPT_BLOCK) {
        unsigned grade = grade_of(size);
        size = grade_size(grade);
        if (pool->spare_counts[grade] > 0)
            block = pool->spare[grade][--pool->spare_counts[grade]];
    }
    if (block || (block = malloc(size)))
        block->size = size;
    return block;
}

void *pool_resize(struct pool *pool, void *memory, size_t size)
{
    size_t old_size = pool_size_of(memory);
    struct block *block;
    size += sizeof *block;
    if (old_size > LARGEST_KEPT_BLOCK && size > LARGEST_KEPT_BLOCK) {
        if (!(block = realloc((struct block *)memory - 1, size)))
            return NULL;
        block->size = size;
        return block + 1;
    }
    if (size <= old_size && old_size <= LARGEST_KEPT_BLOCK)
        return memory;
    if (!(block = take_block(pool, size)))
        return NULL;
    if (memory) {
        memcpy(block + 1, memory, (size < old_size ? size : old_size) - sizeof *block);
        pool_free(pool, memory);
    }
    return block + 1;
}

size_t pool_size_for(size_t size)
{
    size += sizeof(struct block);
    return size <= LARGEST_KEPT_BLOCK ? grade_size(grade_of(size)) : size;
}

size_t pool_size_of(const void *memory)
{
    return memory ? ((const struct block *)memory)[-1].size : 0;
}

void pool_free(struct pool *pool, void *memory)
{
    if (!memory)
        return;
    struct block *block = (struct block *)memory - 1;
    if (block->size <= LARGEST_KEPT_BLOCK) {
        unsigned grade = grade_of(block->size);
        if (pool->spare_counts[grade] < MOST_SPARE_BLOCKS) {
            pool->spare[grade][pool->spare_counts[grade]++] = block;
            return;
        }
    }
    free(block);
}

void pool_close(struct pool *pool)
{
    for (unsigned grade = 0; grade < POOL_GRADES; grade++)
        while (pool->spare_counts[grade] > 0)
            free(pool->spare[grade][--pool->spare_counts[grade]]);
}
