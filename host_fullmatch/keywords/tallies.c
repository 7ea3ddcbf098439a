#include "host_fullmatch/keywords/tallies.h"

#include <pthread.h>
#include <rte_errno.h>
#include <rte_hash.h>
#include <rte_jhash.h>
#include <rte_lcore.h>
#include <rte_random.h>
#include <stdio.h>
#include <stdlib.h>

#include "host_fullmatch/database.h"

#define CAPACITY (1u << 17)
#define EVICTION_SAMPLE 32

struct key {
    uint64_t addresses[2][2];
    uint64_t owner;
};

struct entry {
    struct key key;
    struct tally tally;
};

struct tallies {
    pthread_mutex_t lock;
    uint64_t evictions;
    struct rte_hash *table;
    uint32_t used;
    uint32_t hand;
    struct entry entries[CAPACITY];
};

struct tallies *tallies_open(char error[HOST_ERROR_SIZE])
{
    struct tallies *tallies = calloc(1, sizeof *tallies);
    if (!tallies)
        return NULL;
    char name[RTE_HASH_NAMESIZE];
    snprintf(name, sizeof name, "th%p", (void *)tallies);
    pthread_mutex_init(&tallies->lock, NULL);
    tallies->table = rte_hash_create(&(struct rte_hash_parameters){
        .name = name,
        .entries = CAPACITY,
        .key_len = sizeof(struct key),
        .hash_func = rte_jhash,
        .hash_func_init_val = rte_rand(),
        .socket_id = SOCKET_ID_ANY,
        /* With this an insertion fails only when the table is full. */
        .extra_flag = RTE_HASH_EXTRA_FLAGS_EXT_TABLE,
    });
    if (!tallies->table) {
        snprintf(error, HOST_ERROR_SIZE, "cannot make a table of counts: %s",
                 rte_strerror(rte_errno));
        free(tallies);
        return NULL;
    }
    return tallies;
}

void tallies_close(struct tallies *tallies)
{
    if (tallies)
        rte_hash_free(tallies->table);
    free(tallies);
}

void tallies_lock(struct tallies *tallies)
{
    pthread_mutex_lock(&tallies->lock);
}

void tallies_unlock(struct tallies *tallies)
{
    pthread_mutex_unlock(&tallies->lock);
}

uint64_t tallies_evictions(struct tallies *tallies)
{
    if (!tallies)
        return 0;
    tallies_lock(tallies);
    uint64_t evictions = tallies->evictions;
    tallies_unlock(tallies);
    return evictions;
}

static struct key key_for(uint32_t track, uint64_t owner, const struct suspect *suspect)
{
    const struct endpoint *a = &suspect->source;
    const struct endpoint *b = &suspect->destination;
    switch (track) {
    case DB_TRACK_BY_SOURCE:
        return (struct key){{{a->upper, a->lower}}, owner};
    case DB_TRACK_BY_DESTINATION:
        return (struct key){{{b->upper, b->lower}}, owner};
    case DB_TRACK_BY_BOTH:
        /* A pair is the same in both directions. */
        if (a->upper < b->upper || (a->upper == b->upper && a->lower < b->lower))
            return (struct key){{{a->upper, a->lower}, {b->upper, b->lower}}, owner};
        return (struct key){{{b->upper, b->lower}, {a->upper, a->lower}}, owner};
    default:
        return (struct key){.owner = owner};
    }
}

/* Frees an entry that has expired, or else the one of a sample that will expire first. */
static struct entry *reclaim(struct tallies *tallies, uint64_t now)
{
    struct entry *victim = &tallies->entries[tallies->hand++ % CAPACITY];
    for (int i = 1; i < EVICTION_SAMPLE && victim->tally.expires >= now; i++) {
        struct entry *other = &tallies->entries[tallies->hand++ % CAPACITY];
        if (other->tally.expires < victim->tally.expires)
            victim = other;
    }
    tallies->evictions += victim->tally.expires >= now;
    rte_hash_del_key(tallies->table, &victim->key);
    return victim;
}

static struct entry *look_up(const struct tallies *tallies, const struct key *key)
{
    void *found;
    return rte_hash_lookup_data(tallies->table, key, &found) < 0 ? NULL : found;
}

struct tally *tallies_find(const struct tallies *tallies, uint64_t owner, uint32_t track,
                           const struct suspect *suspect)
{
    struct key key = key_for(track, owner, suspect);
    struct entry *entry = look_up(tallies, &key);
    return entry && suspect->stamp.nanoseconds <= entry->tally.expires ? &entry->tally : NULL;
}

struct tally *tallies_start(struct tallies *tallies, uint64_t owner, uint32_t track,
                            const struct suspect *suspect, uint64_t expires)
{
    struct key key = key_for(track, owner, suspect);
    struct entry *entry = look_up(tallies, &key);
    if (!entry) {
        entry = tallies->used < CAPACITY ? &tallies->entries[tallies->used++]
                                         : reclaim(tallies, suspect->stamp.nanoseconds);
        if (rte_hash_add_key_data(tallies->table, &key, entry) < 0)
            ++tallies->evictions;
    }
    *entry = (struct entry){key, {expires, 0}};
    return &entry->tally;
}
