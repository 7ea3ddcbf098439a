#include "host_fullmatch/inspector.h"

#include "host_fullmatch/actions.h"
#include "host_fullmatch/candidates.h"
#include "host_fullmatch/pursuit.h"
#include "host_fullmatch/transactions.h"
#include "host_fullmatch/views.h"

static bool open_parts(struct inspector *inspector, char error[HOST_ERROR_SIZE])
{
    const struct db_image *db = inspector->db;
    struct counters *counters = inspector->counters;
    inspector->search.regexes = regexes_open(db, counters);
    inspector->candidates = rule_set_open(db);
    inspector->scanners = scanners_open(db, inspector->candidates, counters, error);
    inspector->buffers = buffers_open(db, inspector->search.regexes, counters);
    inspector->leads = calloc(db->rule_count + 1, sizeof *inspector->leads);
    if (db->threshold_count)
        inspector->thresholds = tallies_open(&counters->threshold_evictions, error);
    if (db->xbit_use_count)
        inspector->xbits = tallies_open(&counters->xbit_evictions, error);
    return inspector->search.regexes && inspector->candidates && inspector->scanners &&
           inspector->buffers && inspector->leads &&
           (inspector->thresholds || !db->threshold_count) &&
           (inspector->xbits || !db->xbit_use_count);
}

struct inspector *inspector_open(const struct db_image *db, struct flows *flows, struct eve *eve,
                                 struct counters *counters, char error[HOST_ERROR_SIZE])
{
    struct inspector *inspector = calloc(1, sizeof *inspector);
    if (!inspector)
        return NULL;
    inspector->db = inspector->search.db = db;
    inspector->flows = flows;
    inspector->eve = eve;
    inspector->counters = counters;
    if (!open_parts(inspector, error)) {
        inspector_close(inspector);
        return NULL;
    }
    return inspector;
}

void inspector_close(struct inspector *inspector)
{
    if (!inspector)
        return;
    tallies_close(inspector->xbits);
    tallies_close(inspector->thresholds);
    free(inspector->leads);
    buffers_close(inspector->buffers);
    scanners_close(inspector->scanners);
    free(inspector->candidates);
    regexes_close(inspector->search.regexes);
    free(inspector);
}

bool inspector_wants(const struct inspector *inspector, uint32_t buffer, unsigned direction)
{
    const struct db_image *db = inspector->db;
    return buffer < DB_BUFFERS && db->byte[db->demand->buffers.first + buffer] >> direction & 1;
}

uint32_t inspector_services(const struct inspector *inspector)
{
    return inspector->db->demand->services;
}

static bool payload_matches(struct inspector *inspector, const struct db_rule *rule,
                            struct findings *findings)
{
    const struct inspection *now = &inspector->now;
    unsigned direction = direction_of(&now->suspect->header);
    views_search(&inspector->search, rule, now->suspect, now->window,
                 now->flow ? now->flow->spent[direction] : NULL, findings);
    inspector->counters->searches += findings->searches;
    inspector->counters->search_limits += findings->gave_up;
    now->suspect->header.failed |= findings->gave_up && findings->match_count == 0;
    return findings->match_count > 0;
}

static void spend(struct inspector *inspector, const struct db_rule *rule,
                  const struct findings *findings)
{
    const struct suspect *suspect = inspector->now.suspect;
    if (findings->match_count == 0 || !matches_in_stream(rule, suspect))
        return;
    struct flow *flow = inspection_claim_flow(inspector);
    for (uint32_t i = 0; flow && i < findings->match_count; i++)
        if (!spent_add(&flow->spent[direction_of(&suspect->header)], &inspector->flows->spent_bytes,
                       rule - inspector->db->rule, findings->matches[i].from,
                       findings->matches[i].to))
            inspector->counters->spent_evictions++;
}

static void try_raw_rule(struct inspector *inspector, const struct db_rule *rule)
{
    struct findings findings;
    findings.match_count = 0;
    inspector->counters->candidates++;
    if (rule->views & inspector->now.suspect->views && inspection_concerns(inspector, rule) &&
        inspection_allows(inspector, rule) &&
        (rule->program.steps.count == 0 || payload_matches(inspector, rule, &findings)) &&
        inspection_test_buffers(inspector, rule) == FINDING_MATCH) {
        spend(inspector, rule, &findings);
        actions_add(inspector, rule, NULL);
    }
}

void inspector_begin(struct inspector *inspector, struct suspect *suspect, struct window window)
{
    eve_begin(inspector->eve, suspect, window);
    inspector->now = (struct inspection){
        .suspect = suspect,
        .window = window,
        .sender = suspect->source,
        .flow = flows_find(inspector->flows, suspect->header.flow),
    };
    if (!(suspect->views & ~WEIR_VIEW_PROTOCOL))
        return;
    buffers_select(inspector->buffers, suspect, NULL, NULL, 0);
    if (!candidates_find(inspector))
        suspect->header.failed = true;
    for (uint32_t number; (number = rule_set_take(inspector->candidates)) != NO_RULE;)
        try_raw_rule(inspector, &inspector->db->rule[number]);
}

void inspector_finish(struct inspector *inspector)
{
    actions_finish(inspector);
    eve_finish(inspector->eve);
}
