/* threshold and detection_filter. */
#ifndef WEIR_HOST_KEYWORDS_THRESHOLD_H
#define WEIR_HOST_KEYWORDS_THRESHOLD_H

#include "host_fullmatch/database.h"
#include "host_fullmatch/keywords/tallies.h"

enum effect {
    EFFECT_NONE,
    EFFECT_SILENT, /* The action applies, with no alert. */
    EFFECT_FULL,
};

/* Counts a match of the rule with this identity. */
enum effect thresholds_count(struct tallies *tallies, const struct db_threshold *threshold,
                             uint64_t rule, const struct suspect *suspect);

#endif
