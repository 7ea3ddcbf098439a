#include "host_fullmatch/protocols/scanning.h"

#include <rte_common.h>

#include "host_fullmatch/unscanned.h"
#include "p4src/constants.h"

static bool find_lull(const struct session *session, struct lull *lull, struct scan_request *scan)
{
    if (!session->parser || !session->parser->lull || session->doubt.is_open ||
        !session->parser->lull(session->state, lull))
        return false;

    unsigned sender = lull->direction ^ session->reversed;
    const struct session_side *side = &session->sides[sender];
    *scan = (struct scan_request){
        .sender = sender,
        .from = side->next - lull->behind,
        .wanted_from = side->next + RTE_MIN(lull->ahead, (uint64_t)LONGEST_SKIP),
    };
    return side->has_begun && !side->has_ended && side->skip == 0;
}

void scanning_take_report(struct session *session, const struct weir_host *header)
{
    struct lull lull;
    struct scan_request scan;

    if (header->scan == WEIR_SCAN_QUIET && find_lull(session, &lull, &scan) && lull.transaction &&
        scan.sender == direction_of(header) && scan.from == WEIR_HELD_FROM(header))
        session->parser->pass_lull(session, session->state);
}

void scanning_review(struct session *session, const struct suspect *suspect, bool had_matches)
{
    struct scan_request before = session->scan;
    struct scan_request *scan = &session->scan;
    struct lull lull;

    /* A flow that was reset is likely over, and the NIC should not go on holding its bytes. */
    if (session->has_met_reset || !find_lull(session, &lull, scan)) {
        *scan = (struct scan_request){0};
        return;
    }
    bool is_known = before.is_decided && before.from == scan->from;
    bool is_established = suspect_is(suspect, WEIR_FACT_ESTABLISHED);

    scan->is_decided = true;
    scan->generation = suspect->header.generation;
    if (!lull.transaction)
        scan->is_asked_for = true;
    else if (is_known && (!before.is_asked_for || before.generation != scan->generation))
        scan->is_asked_for = false;
    else
        scan->is_asked_for =
            (is_known && !had_matches) ||
            (is_established &&
             !unscanned_may_match(session->all->inspector, session->parser, lull.transaction));
}

void scanning_steer(const struct session *session, struct weir_host *verdict)
{
    const struct scan_request *scan = &session->scan;

    if (!scan->is_asked_for || session->is_finished)
        return;
    verdict->scan = scan->sender ? WEIR_SCAN_SERVER : WEIR_SCAN_CLIENT;
    WEIR_SCAN_FROM(verdict) = scan->from;
    *(scan->sender ? &verdict->server_wanted_from : &verdict->client_wanted_from) =
        scan->wanted_from;
}
