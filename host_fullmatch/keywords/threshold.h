/* threshold and detection_filter. */
#ifndef WEIR_HOST_KEYWORDS_THRESHOLD_H
#define WEIR_HOST_KEYWORDS_THRESHOLD_H

#include "host_fullmatch/counters.h"
#include "host_fullmatch/database.h"
#include "host_fullmatch/suspect.h"

struct thresholds;

enum effect {
    EFFECT_NONE,
    EFFECT_SILENT, /* The action applies, with no alert. */
    EFFECT_FULL,
};

struct thresholds *thresholds_open(struct counters *counters, char error[HOST_ERROR_SIZE]);
void thresholds_close(struct thresholds *thresholds);

/* Counts a match of the rule with this number. */
enum effect thresholds_count(struct thresholds *thresholds, const struct db_threshold *threshold,
                             uint32_t rule, const struct suspect *suspect);

#endif
