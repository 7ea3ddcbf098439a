/* Finds the few rules that are worth trying on a suspect. */
#ifndef WEIR_HOST_CANDIDATES_H
#define WEIR_HOST_CANDIDATES_H

#include "host_fullmatch/counters.h"
#include "host_fullmatch/database.h"
#include "host_fullmatch/window.h"

struct candidates;

struct candidates *candidates_open(const struct db_image *db, struct counters *counters,
                                   char error[HOST_ERROR_SIZE]);
void candidates_close(struct candidates *candidates);

/* Those of the last suspect must all have been taken. False if a scan failed. */
bool candidates_find(struct candidates *candidates, const struct suspect *suspect,
                     struct window window);

/* Takes the next rule in the order of evaluation, or returns NULL. */
const struct db_rule *candidates_take(struct candidates *candidates);

#endif
