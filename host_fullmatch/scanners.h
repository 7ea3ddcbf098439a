/* Finds the rules whose literal is in some bytes. */
#ifndef WEIR_HOST_SCANNERS_H
#define WEIR_HOST_SCANNERS_H

#include <stdbool.h>

#include "host_fullmatch/counters.h"
#include "host_fullmatch/host.h"
#include "host_fullmatch/rule_set.h"

/* The Hyperscan databases, which all workers share. */
struct automata;

struct automata *automata_open(const struct db_image *db, struct counters *counters,
                               char error[HOST_ERROR_SIZE]);
void automata_close(struct automata *automata);

struct scanners;

/* Every scan adds its rules to `found`. NULL when memory is out. */
struct scanners *scanners_open(const struct automata *automata, struct rule_set *found);
void scanners_close(struct scanners *scanners);

/* False if the scan failed. */
bool scanners_scan(struct scanners *scanners, uint32_t scanner, uint32_t service,
                   const uint8_t *bytes, uint32_t length);

#endif
