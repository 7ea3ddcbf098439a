#include "targets/dpdk/p4/replicas.h"

#include <stdlib.h>

size_t p4_replicas_start(const struct p4_replicas *replicas, uint32_t list)
{
    size_t low = 0;

    for (size_t end = replicas->count; low < end;) {
        size_t middle = (low + end) / 2;

        if (replicas->items[middle].list < list)
            low = middle + 1;
        else
            end = middle;
    }
    return low;
}

bool p4_replicas_with(struct p4_replicas *copy, const struct p4_replicas *replicas,
                      const struct p4_entry *entry)
{
    uint32_t list = entry->group | (entry->operation == P4_CLONE_SESSION ? P4_CLONE_LIST : 0);
    size_t first = p4_replicas_start(replicas, list);

    copy->count = 0;
    copy->items = calloc(replicas->count + entry->count + 1, sizeof *copy->items);
    if (!copy->items)
        return false;
    for (size_t i = 0; i < first; i++)
        copy->items[copy->count++] = replicas->items[i];
    for (size_t i = 0; i < entry->count; i++) {
        const uint8_t *bytes = entry->replicas + i * P4_REPLICA_BYTES;

        copy->items[copy->count++] =
            (struct p4_replica){list, p4_load_16(bytes), p4_load_16(bytes + 2), entry->max_length};
    }
    for (size_t i = p4_replicas_start(replicas, list + 1); i < replicas->count; i++)
        copy->items[copy->count++] = replicas->items[i];
    return true;
}
