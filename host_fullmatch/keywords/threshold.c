#include "host_fullmatch/keywords/threshold.h"

#include <rte_errno.h>
#include <rte_hash.h>
#include <rte_jhash.h>
#include <rte_lcore.h>
#include <rte_random.h>
#include <stdio.h>
#include <stdlib.h>

#define CAPACITY (1u << 17)
#define EVICTION_SAMPLE 32
#define NANOSECONDS UINT64_C(1000000000)

struct key {
    uint64_t addresses[2][2];
    uint64_t rule;
};

struct tally {
    struct key key;
    uint64_t expires;
    uint64_t count;
};

struct thresholds {
    struct counters *counters;
    struct rte_hash *table;
    uint32_t used;
    uint32_t hand;
    struct tally tallies[CAPACITY];
};

struct thresholds *thresholds_open(struct counters *counters, char error[HOST_ERROR_SIZE])
{
    struct thresholds *thresholds = calloc(1, sizeof *thresholds);
    if (!thresholds)
        return NULL;
    char name[RTE_HASH_NAMESIZE];
    snprintf(name, sizeof name, "th%p", (void *)thresholds);
    thresholds->counters = counters;
    thresholds->table = rte_hash_create(&(struct rte_hash_parameters){
        .name = name,
        .entries = CAPACITY,
        .key_len = sizeof(struct key),
        .hash_func = rte_jhash,
        .hash_func_init_val = rte_rand(),
        .socket_id = SOCKET_ID_ANY,
        /* With this an insertion fails only when the table is full. */
        .extra_flag = RTE_HASH_EXTRA_FLAGS_EXT_TABLE,
    });
    if (!thresholds->table) {
        snprintf(error, HOST_ERROR_SIZE, "cannot make the table of thresholds: %s",
                 rte_strerror(rte_errno));
        free(thresholds);
        return NULL;
    }
    return thresholds;
}

void thresholds_close(struct thresholds *thresholds)
{
    if (thresholds)
        rte_hash_free(thresholds->table);
    free(thresholds);
}

static struct key key_for(uint32_t track, uint32_t rule, const struct suspect *suspect)
{
    const struct endpoint *a = &suspect->source;
    const struct endpoint *b = &suspect->destination;
    switch (track) {
    case DB_TRACK_BY_SOURCE:
        return (struct key){{{a->upper, a->lower}}, rule};
    case DB_TRACK_BY_DESTINATION:
        return (struct key){{{b->upper, b->lower}}, rule};
    case DB_TRACK_BY_BOTH:
        /* A pair is the same in both directions. */
        if (a->upper < b->upper || (a->upper == b->upper && a->lower < b->lower))
            return (struct key){{{a->upper, a->lower}, {b->upper, b->lower}}, rule};
        return (struct key){{{b->upper, b->lower}, {a->upper, a->lower}}, rule};
    default:
        return (struct key){.rule = rule};
    }
}

/* Frees a tally that has expired, or else the one of a sample that will expire first. */
static struct tally *reclaim(struct thresholds *thresholds, uint64_t now)
{
    struct tally *victim = &thresholds->tallies[thresholds->hand++ % CAPACITY];
    for (int i = 1; i < EVICTION_SAMPLE && victim->expires >= now; i++) {
        struct tally *other = &thresholds->tallies[thresholds->hand++ % CAPACITY];
        if (other->expires < victim->expires)
            victim = other;
    }
    thresholds->counters->threshold_evictions += victim->expires >= now;
    rte_hash_del_key(thresholds->table, &victim->key);
    return victim;
}

enum effect thresholds_count(struct thresholds *thresholds, const struct db_threshold *threshold,
                             uint32_t rule, const struct suspect *suspect)
{
    uint64_t now = suspect->stamp.nanoseconds;
    struct key key = key_for(threshold->track, rule, suspect);
    void *found = NULL;
    bool is_new = rte_hash_lookup_data(thresholds->table, &key, &found) < 0;
    struct tally *tally = found;
    if (is_new) {
        tally = thresholds->used < CAPACITY ? &thresholds->tallies[thresholds->used++]
                                            : reclaim(thresholds, now);
        if (rte_hash_add_key_data(thresholds->table, &key, tally) < 0)
            thresholds->counters->threshold_evictions++;
    }
    bool opens_period = is_new || now > tally->expires;
    if (opens_period)
        *tally = (struct tally){key, now + threshold->seconds * NANOSECONDS, 0};

    uint64_t count = ++tally->count;
    switch (threshold->kind) {
    case DB_THRESHOLD_KIND_LIMIT:
        return opens_period || count <= threshold->count ? EFFECT_FULL : EFFECT_SILENT;
    case DB_THRESHOLD_KIND_THRESHOLD:
        if (count < threshold->count)
            return EFFECT_NONE;
        tally->count = 0;
        return EFFECT_FULL;
    case DB_THRESHOLD_KIND_BOTH:
        if (count < threshold->count)
            return EFFECT_NONE;
        return count == threshold->count ? EFFECT_FULL : EFFECT_SILENT;
    default:
        return !opens_period && count > threshold->count ? EFFECT_FULL : EFFECT_NONE;
    }
}
