/* Finds the few raw rules that are worth trying on a suspect. */
#ifndef WEIR_HOST_CANDIDATES_H
#define WEIR_HOST_CANDIDATES_H

#include "host_fullmatch/inspection.h"

/* Adds them to the inspector's candidates. */
void candidates_find(struct inspector *inspector);

#endif
