/* The parsers' memory. Small blocks are kept for the next message, which wants the same sizes. */
#ifndef WEIR_HOST_POOL_H
#define WEIR_HOST_POOL_H

#include <stddef.h>
#include <stdint.h>

#define POOL_GRADES 16
#define MOST_SPARE_BLOCKS 64u

/* Begins zeroed. */
struct pool {
    struct block
        *spare[POOL_GRADES][MOST_SPARE_BLOCKS]; /* A list would be read from cold blocks. */
    uint32_t spare_counts[POOL_GRADES];
};

/* As `realloc`. */
void *pool_resize(struct pool *pool, void *memory, size_t size);

/* What a block for `size` bytes takes. */
size_t pool_size_for(size_t size);

/* These take NULL. */
size_t pool_size_of(const void *memory);
void pool_free(struct pool *pool, void *memory);

/* Asks for the size, which lies before the memory and which freeing reads. Takes NULL. */
static inline void pool_prefetch(const void *memory)
{
    if (memory)
        __builtin_prefetch((const char *)memory - 1);
}

/* Frees the spare blocks. */
void pool_close(struct pool *pool);

#endif
