/* Shows a rule the buffers that docs/matching.md grants it. */
#ifndef WEIR_HOST_VIEWS_H
#define WEIR_HOST_VIEWS_H

#include "host_fullmatch/search.h"
#include "host_fullmatch/window.h"

/* The start of the stream and of four turns. */
#define MOST_ANCHORS 5

/* One from each anchor, and the payload. */
#define MOST_BUFFERS (MOST_ANCHORS + 1)

struct findings {
    uint32_t searches;
    bool gave_up;
    bool is_open_ended; /* A later window may hold another match with the same occurrences. */
    uint32_t match_count;
    /* What each match spends, if it is in a stream: the keys in (from, to]. */
    struct {
        uint32_t from;
        uint32_t to;
    } matches[MOST_BUFFERS];
};

/* Whether the rule's matches in this suspect have a place in a TCP stream. */
static inline bool matches_in_stream(const struct db_rule *rule, const struct suspect *suspect)
{
    /* A payload that is only LONE, such as that of a RST, claims a place that it never gets. */
    return !(rule->views & WEIR_VIEW_PACKET) && suspect_is(suspect, WEIR_FACT_HAS_STREAM) &&
           suspect->views & (WEIR_VIEW_SEGMENT | WEIR_VIEW_EARLY | WEIR_VIEW_STREAM);
}

/* Gives the distinct positions of the stream that anchored rules count from, and their number. */
uint32_t views_anchors(const struct weir_host *header, uint32_t anchors[MOST_ANCHORS]);

/* Runs the payload tests of a rule that has some. `spent` is that of the suspect's direction.
 * `whereabouts` may be NULL. */
void views_search(struct search *search, const struct db_rule *rule, const struct suspect *suspect,
                  struct window window, const struct spent *spent,
                  const struct whereabouts *whereabouts, struct findings *findings);

/* The same for a protocol rule, which may use an occurrence any number of times. */
void views_search_again(struct search *search, const struct db_rule *rule,
                        const struct suspect *suspect, struct window window,
                        struct findings *findings);

#endif
