/* Finds the few raw rules that are worth trying on a suspect. */
#ifndef WEIR_HOST_CANDIDATES_H
#define WEIR_HOST_CANDIDATES_H

#include "host_fullmatch/inspection.h"

/* Adds them to the inspector's candidates. Returns the recall, if its scan of the window has
 * covered all that they will search, or else NULL. */
struct recall *candidates_find(struct inspector *inspector);

#endif
