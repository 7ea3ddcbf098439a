#include "host_fullmatch/spent.h"

#include <rte_common.h>
#include <stdlib.h>
#include <string.h>

#define MOST_RANGES 256u

/* A longer range could reach around the sequence space to new bytes. */
#define LONGEST_RANGE (1u << 30)

struct range {
    uint64_t rule;
    uint32_t to;
    uint32_t length;
};

/* The oldest range is first. Those of one rule do not touch. */
struct spent {
    uint32_t count;
    uint32_t capacity;
    struct range ranges[];
};

static size_t size_for(uint32_t capacity)
{
    return capacity ? sizeof(struct spent) + capacity * sizeof(struct range) : 0;
}

uint32_t spent_run(const struct spent *spent, uint64_t rule, uint32_t key)
{
    for (uint32_t i = 0; spent && i < spent->count; i++) {
        const struct range *range = &spent->ranges[i];
        if (range->rule == rule && range->to - key < range->length)
            return range->to - key + 1;
    }
    return 0;
}

/* Widens `range` over `other`, if the two touch. */
static bool absorb(struct range *range, struct range other)
{
    bool ends_later = range->to - other.to <= range->length;
    struct range later = ends_later ? *range : other;
    struct range earlier = ends_later ? other : *range;
    uint32_t distance = later.to - earlier.to;
    if (range->rule != other.rule || distance > later.length)
        return false;
    uint32_t length = RTE_MAX(later.length, distance + earlier.length);
    *range = (struct range){later.rule, later.to, RTE_MIN(length, LONGEST_RANGE)};
    return true;
}

static struct spent *grown(struct spent *spent, struct allowance *memory)
{
    uint32_t old = spent ? spent->capacity : 0;
    uint32_t capacity = old ? 2 * old : 2;
    if (capacity > MOST_RANGES || !allowance_admits(memory, size_for(old), size_for(capacity)))
        return spent;
    struct spent *larger = realloc(spent, size_for(capacity));
    if (!larger)
        return spent;
    larger->count = old;
    larger->capacity = capacity;
    allowance_change(memory, size_for(old), size_for(capacity));
    return larger;
}

bool spent_add(struct spent **spent, struct allowance *memory, uint64_t rule, uint32_t from,
               uint32_t to)
{
    struct range range = {rule, to, to - from};
    struct spent *set = *spent;
    if (set) {
        uint32_t kept = 0;
        for (uint32_t i = 0; i < set->count; i++)
            if (!absorb(&range, set->ranges[i]))
                set->ranges[kept++] = set->ranges[i];
        set->count = kept;
    }
    if (!set || set->count == set->capacity)
        set = *spent = grown(set, memory);
    if (!set)
        return false;

    bool has_room = set->count < set->capacity;
    if (!has_room)
        memmove(set->ranges, set->ranges + 1, --set->count * sizeof(struct range));
    set->ranges[set->count++] = range;
    return has_room;
}

void spent_free(struct spent *spent, struct allowance *memory)
{
    if (spent)
        allowance_change(memory, size_for(spent->capacity), 0);
    free(spent);
}
