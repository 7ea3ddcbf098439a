/* Clone sessions and multicast groups. */
#ifndef WEIR_P4_REPLICAS_H
#define WEIR_P4_REPLICAS_H

#include "targets/dpdk/p4/entries.h"

/* A list's name is a multicast group's id, or a clone session's with this bit. */
#define P4_CLONE_LIST UINT32_C(0x10000)

struct p4_replica {
    uint32_t list;
    uint16_t port;
    uint16_t instance;
    /* 0 for no limit. */
    uint32_t max_length;
};

/* In the order of their lists. */
struct p4_replicas {
    struct p4_replica *items;
    size_t count;
};

/* The position of the list's first replica, or of where that would be. */
size_t p4_replicas_start(const struct p4_replicas *replicas, uint32_t list);

/* Makes a copy with the entry's list in place of any earlier one. False when out of memory. */
bool p4_replicas_with(struct p4_replicas *copy, const struct p4_replicas *replicas,
                      const struct p4_entry *entry);

#endif
