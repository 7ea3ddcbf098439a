#include "host_fullmatch/keywords/xbits.h"

/* A bit is set while its tally is in force and not 0. */
static struct tally *find_set(const struct tallies *xbits, const struct db_xbit_use *use,
                              const struct suspect *suspect)
{
    struct tally *tally = tallies_find(xbits, use->name, use->track, suspect);
    return tally && tally->count ? tally : NULL;
}

bool xbits_hold(struct tallies *xbits, const struct db_image *db, struct weir_span tests,
                const struct suspect *suspect)
{
    bool all_hold = true;
    tallies_lock(xbits);
    DB_EACH (test, db, xbit_use, tests)
        all_hold &=
            (find_set(xbits, test, suspect) != NULL) == (test->verb == DB_FLOWBIT_VERB_IS_SET);
    tallies_unlock(xbits);
    return all_hold;
}

void xbits_change(struct tallies *xbits, const struct db_image *db, struct weir_span changes,
                  const struct suspect *suspect)
{
    tallies_lock(xbits);
    DB_EACH (change, db, xbit_use, changes) {
        struct tally *tally = find_set(xbits, change, suspect);
        if (change->verb == DB_FLOWBIT_VERB_SET ||
            (change->verb == DB_FLOWBIT_VERB_TOGGLE && !tally)) {
            /* As in Suricata, it lasts to the end of a whole second. */
            uint64_t last_second = suspect->stamp.nanoseconds / NANOSECONDS + change->seconds;
            uint64_t expires = (last_second + 1) * NANOSECONDS - 1;
            tallies_start(xbits, change->name, change->track, suspect, expires)->count = 1;
        } else if (tally) {
            *tally = (struct tally){0};
        }
    }
    tallies_unlock(xbits);
}
