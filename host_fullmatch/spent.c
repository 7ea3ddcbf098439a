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

/* The oldest range is first. Those of one rule do not touch. Behind the ranges lies a tag for
 * each, a byte that its rule hashes to, so that a search reads few of them. */
struct spent {
    uint32_t count;
    uint32_t capacity;
    struct range ranges[];
};

static size_t size_for(uint32_t capacity)
{
    return capacity ? sizeof(struct spent) + capacity * (sizeof(struct range) + 1) : 0;
}

static uint8_t *tags_of(const struct spent *spent)
{
    return (uint8_t *)(spent->ranges + spent->capacity);
}

static uint8_t tag_of(uint64_t rule)
{
    return rule * UINT64_C(0x9e3779b97f4a7c15) >> 56;
}

/* The first range from `from` on that may be the rule's, or the count. */
static uint32_t next_of(const struct spent *spent, uint64_t rule, uint32_t from)
{
    const uint8_t *tag = memchr(tags_of(spent) + from, tag_of(rule), spent->count - from);
    return tag ? (uint32_t)(tag - tags_of(spent)) : spent->count;
}

static void remove_range(struct spent *spent, uint32_t at)
{
    uint32_t later = --spent->count - at;
    memmove(spent->ranges + at, spent->ranges + at + 1, later * sizeof(struct range));
    memmove(tags_of(spent) + at, tags_of(spent) + at + 1, later);
}

uint32_t spent_run(const struct spent *spent, uint64_t rule, uint32_t key)
{
    for (uint32_t i = 0; spent && (i = next_of(spent, rule, i)) < spent->count; i++) {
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
    uint32_t capacity = RTE_MAX(2 * old, 2u);
    if (capacity > MOST_RANGES || !allowance_admits(memory, size_for(old), size_for(capacity)))
        return spent;
    struct spent *larger = realloc(spent, size_for(capacity));
    if (!larger)
        return spent;
    larger->count = old;
    larger->capacity = capacity;
    memcpy(tags_of(larger), larger->ranges + old, old);
    allowance_change(memory, size_for(old), size_for(capacity));
    return larger;
}

bool spent_add(struct spent **spent, struct allowance *memory, uint64_t rule, uint32_t from,
               uint32_t to)
{
    struct range range = {rule, to, to - from};
    struct spent *set = *spent;
    for (uint32_t i = 0; set && (i = next_of(set, rule, i)) < set->count;) {
        if (absorb(&range, set->ranges[i]))
            remove_range(set, i);
        else
            i++;
    }
    if (!set || set->count == set->capacity)
        set = *spent = grown(set, memory);
    if (!set)
        return false;

    bool has_room = set->count < set->capacity;
    if (!has_room)
        remove_range(set, 0);
    tags_of(set)[set->count] = tag_of(rule);
    set->ranges[set->count++] = range;
    return has_room;
}

void spent_free(struct spent *spent, struct allowance *memory)
{
    if (spent)
        allowance_change(memory, size_for(spent->capacity), 0);
    free(spent);
}
