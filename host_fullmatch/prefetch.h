/* The host's time goes mostly to cache misses. Those that are asked for together overlap. */
#ifndef WEIR_HOST_PREFETCH_H
#define WEIR_HOST_PREFETCH_H

#include <rte_common.h>

static inline void prefetch_bytes(const void *start, size_t size)
{
    for (size_t at = 0; at < size; at += RTE_CACHE_LINE_SIZE)
        __builtin_prefetch((const char *)start + at);
    __builtin_prefetch((const char *)start + size - (size > 0));
}

#define PREFETCH(object) prefetch_bytes(object, sizeof *(object))

#endif
