/* Finds the few raw rules that are worth trying on a suspect. */
#ifndef WEIR_HOST_CANDIDATES_H
#define WEIR_HOST_CANDIDATES_H

#include "host_fullmatch/inspection.h"

/* Adds them to the inspector's candidates. False if a scan failed. */
bool candidates_find(struct inspector *inspector);

#endif
