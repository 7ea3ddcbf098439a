/* The literals that were found in the last windows of busy directions. A window is mostly the one
 * before it, so only its new bytes need a scan. */
#ifndef WEIR_HOST_RECALL_H
#define WEIR_HOST_RECALL_H

#include "host_fullmatch/scanners.h"
#include "host_fullmatch/suspect.h"

struct recall;

/* To be freed with `free`. NULL when memory is out. */
struct recall *recall_open(void);

/* As `scanners_scan`, for a scan of the suspect's window. */
void recall_scan(struct recall *recall, const struct lexicon *lexicon, uint32_t scanner,
                 const struct suspect *suspect, const struct scan *scan);

#endif
