/* One generation of the rules, ready for use: what all workers share, and a toolkit for each. */
#ifndef WEIR_HOST_BANK_H
#define WEIR_HOST_BANK_H

#include "host_fullmatch/buffers.h"
#include "host_fullmatch/host.h"
#include "host_fullmatch/keywords/tallies.h"
#include "host_fullmatch/networks.h"
#include "host_fullmatch/output/alert_counts.h"
#include "host_fullmatch/recall.h"

#define BANKS 2

struct lead;

/* What one worker changes as it evaluates a bank's rules. */
struct toolkit {
    struct rule_set *candidates;
    struct recall *recall;
    struct regexes *regexes;
    struct buffers *buffers;
    struct lead *leads; /* Room for one of each rule, and for the orphans. */
    struct alert_counts *alerts;
};

struct bank {
    uint8_t generation;
    uint32_t serial; /* Counts the loads, from 1. Generations come round again. */
    struct db_image db;
    struct lexicon *lexicon;
    struct tallies *thresholds; /* The group's. May be NULL if no rule has one. */
    struct tallies *xbits;      /* Likewise. */
    struct networks networks;
    uint32_t workers;
    struct toolkit toolkits[];
};

/* The toolkits are still empty. */
struct bank *bank_open(struct host_rules rules, uint32_t workers, char error[HOST_ERROR_SIZE]);

/* `counters` are the worker's. False when memory is out. */
bool bank_equip(struct bank *bank, uint32_t worker, struct counters *counters);

/* Takes NULL. */
void bank_close(struct bank *bank);

#endif
