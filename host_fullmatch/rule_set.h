/* A set of rules that is emptied in the order of evaluation. */
#ifndef WEIR_HOST_RULE_SET_H
#define WEIR_HOST_RULE_SET_H

#include <stdbool.h>
#include <stdlib.h>

#include "host_fullmatch/database.h"
#include "host_fullmatch/prefetch.h"

#define NO_RULE UINT32_MAX

struct rule_set {
    uint32_t next_summary;
    uint32_t summary_count;
    uint64_t *summaries; /* One bit for each word that is not zero. */
    uint64_t words[];    /* One bit for each rule. */
};

/* To be freed with `free`. */
static inline struct rule_set *rule_set_open(const struct db_image *db)
{
    size_t words = db->rule_count / 64 + 1;
    size_t summaries = words / 64 + 1;
    struct rule_set *set = calloc(1, sizeof *set + (words + summaries) * sizeof(uint64_t));
    if (set) {
        set->summary_count = summaries;
        set->summaries = set->words + words;
    }
    return set;
}

/* What rules out a rule without a look at its record. */
struct flow_traits {
    uint32_t service;
    uint32_t ports[2];
};

static inline bool ref_fits(const struct db_rule_ref *ref, const struct flow_traits *traits)
{
    uint32_t more_ports = ref->high_port - ref->low_port;
    return traits->service < DB_SERVICES && ref->services >> traits->service & 1 &&
           (traits->ports[0] - ref->low_port <= more_ports ||
            traits->ports[1] - ref->low_port <= more_ports);
}

static inline void rule_set_add_one(struct rule_set *set, const struct db_image *db, uint32_t rule)
{
    uint32_t word = rule / 64;
    PREFETCH(&db->rule[rule]);
    set->words[word] |= UINT64_C(1) << rule % 64;
    set->summaries[word / 64] |= UINT64_C(1) << word % 64;
}

/* Adds those of the rules that can match in such a flow. */
static inline void rule_set_add(struct rule_set *set, const struct db_image *db,
                                struct weir_span rules, const struct flow_traits *traits)
{
    DB_EACH (ref, db, rule_ref, rules)
        if (ref_fits(ref, traits))
            rule_set_add_one(set, db, ref->rule);
}

static inline bool rule_set_has(const struct rule_set *set, uint32_t rule)
{
    return set->words[rule / 64] >> rule % 64 & 1;
}

/* The number of the next rule. Nothing may be added until it has returned NO_RULE. */
static inline uint32_t rule_set_take(struct rule_set *set)
{
    for (; set->next_summary < set->summary_count; set->next_summary++) {
        uint64_t *summary = &set->summaries[set->next_summary];
        if (*summary) {
            uint32_t word = 64 * set->next_summary + __builtin_ctzll(*summary);
            uint32_t rule = 64 * word + __builtin_ctzll(set->words[word]);
            set->words[word] &= set->words[word] - 1;
            if (!set->words[word])
                *summary &= *summary - 1;
            return rule;
        }
    }
    set->next_summary = 0;
    return NO_RULE;
}

#endif
