#include "host_fullmatch/keywords/threshold.h"

static enum effect count_match(struct tallies *tallies, const struct db_threshold *threshold,
                               uint64_t rule, const struct suspect *suspect)
{
    struct tally *tally = tallies_find(tallies, rule, threshold->track, suspect);
    bool opens_period = !tally;
    if (opens_period)
        tally = tallies_start(tallies, rule, threshold->track, suspect,
                              suspect->stamp.nanoseconds + threshold->seconds * NANOSECONDS);

    uint64_t count = ++tally->count;
    switch (threshold->kind) {
    case DB_THRESHOLD_KIND_LIMIT:
        return opens_period || count <= threshold->count ? EFFECT_FULL : EFFECT_SILENT;
    case DB_THRESHOLD_KIND_THRESHOLD:
        if (count < threshold->count)
            return EFFECT_NONE;
        tally->count = 0;
        return EFFECT_FULL;
    case DB_THRESHOLD_KIND_BOTH:
        if (count < threshold->count)
            return EFFECT_NONE;
        return count == threshold->count ? EFFECT_FULL : EFFECT_SILENT;
    default:
        return !opens_period && count > threshold->count ? EFFECT_FULL : EFFECT_NONE;
    }
}

enum effect thresholds_count(struct tallies *tallies, const struct db_threshold *threshold,
                             uint64_t rule, const struct suspect *suspect)
{
    tallies_lock(tallies);
    enum effect effect = count_match(tallies, threshold, rule, suspect);
    tallies_unlock(tallies);
    return effect;
}
