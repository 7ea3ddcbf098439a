/* The literals that were found in the last windows of busy directions, and where. A window is
 * mostly the one before it, so only its new bytes need a scan, and many of its rules no second
 * search. */
#ifndef WEIR_HOST_RECALL_H
#define WEIR_HOST_RECALL_H

#include "host_fullmatch/scanners.h"
#include "host_fullmatch/search.h"
#include "host_fullmatch/suspect.h"

struct recall;

/* To be freed with `free`. NULL when memory is out. */
struct recall *recall_open(void);

/* As `scanners_scan`, for a scan of the suspect's window. It leaves out exhausted rules. */
void recall_scan(struct recall *recall, const struct lexicon *lexicon, uint32_t scanner,
                 const struct suspect *suspect, const struct scan *scan);

/* Where a new match of the rule can lie in the window that was scanned last. NULL if anywhere. */
const struct whereabouts *recall_whereabouts(const struct recall *recall, uint32_t rule);

/* Says that no later window has a new match of the rule, unless its literal is found anew. */
void recall_exhaust(struct recall *recall, uint32_t rule);

#endif
