#include "host_fullmatch/keywords/endpoints.h"

/* Whether one of the ranges holds all of [low, high]. */
static bool covers(const struct db_image *db, struct weir_span span, uint32_t low, uint32_t high)
{
    const struct db_range *range = db->range + span.first;
    for (uint32_t left = span.count; left > 1; left -= left / 2)
        range += range[left / 2].low <= low ? left / 2 : 0;
    return span.count > 0 && range->low <= low && high <= range->high;
}

static bool is_at_most(struct db_wide a, struct db_wide b)
{
    return a.upper < b.upper || (a.upper == b.upper && a.lower <= b.lower);
}

static bool covers_wide(const struct db_image *db, struct weir_span span, struct db_wide value)
{
    const struct db_wide_range *range = db->wide_range + span.first;
    for (uint32_t left = span.count; left > 1; left -= left / 2)
        range += is_at_most(range[left / 2].low, value) ? left / 2 : 0;
    return span.count > 0 && is_at_most(range->low, value) && is_at_most(value, range->high);
}

static bool fits(const struct db_image *db, const struct db_endpoint *wanted,
                 const struct suspect *suspect, const struct endpoint *actual)
{
    /* Only `any` fits a packet without ports. */
    uint32_t last_port = suspect_is(suspect, WEIR_FACT_HAS_PORTS) ? actual->port : UINT16_MAX;
    if (!covers(db, wanted->ports, actual->port, last_port))
        return false;
    if (suspect_is(suspect, WEIR_FACT_IPV6))
        return covers_wide(db, wanted->v6, (struct db_wide){actual->upper, actual->lower});
    return covers(db, wanted->v4, (uint32_t)actual->lower, (uint32_t)actual->lower);
}

bool endpoints_hold(const struct db_image *db, const struct db_rule *rule,
                    const struct suspect *suspect)
{
    return (fits(db, &rule->destination, suspect, &suspect->destination) &&
            fits(db, &rule->source, suspect, &suspect->source)) ||
           (rule->bidirectional && fits(db, &rule->destination, suspect, &suspect->source) &&
            fits(db, &rule->source, suspect, &suspect->destination));
}

bool endpoints_are_suppressed(const struct db_image *db, struct weir_span suppressions,
                              const struct suspect *suspect)
{
    DB_EACH (suppression, db, suppression, suppressions) {
        const struct db_endpoint *addresses = &suppression->addresses;
        if ((suppression->track != DB_TRACK_BY_DESTINATION &&
             fits(db, addresses, suspect, &suspect->source)) ||
            (suppression->track != DB_TRACK_BY_SOURCE &&
             fits(db, addresses, suspect, &suspect->destination)))
            return true;
    }
    return false;
}
