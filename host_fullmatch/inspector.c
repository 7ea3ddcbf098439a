#include "host_fullmatch/inspector.h"

#include <stdlib.h>

#include "host_fullmatch/candidates.h"
#include "host_fullmatch/keywords/endpoints.h"
#include "host_fullmatch/keywords/fields.h"
#include "host_fullmatch/keywords/flowbits.h"
#include "host_fullmatch/keywords/threshold.h"
#include "host_fullmatch/transactions.h"
#include "host_fullmatch/views.h"
#include "p4src/constants.h"

struct inspector {
    const struct db_image *db;
    struct flows *flows;
    struct eve *eve;
    struct counters *counters;
    struct candidates *candidates;
    struct thresholds *thresholds; /* NULL if no rule has one. */
    struct search search;
};

/* The matches of one suspect that took effect, or those of them that stick to the flow. */
struct outcome {
    uint32_t classes;
    const struct db_signature *most_severe;
};

struct inspection {
    struct suspect *suspect;
    struct window window;
    struct flow *flow; /* NULL while there is nothing to remember. */
    struct outcome of_frame;
    struct outcome of_flow;
};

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
    inspector->search.regexes = regexes_open(db, counters);
    inspector->candidates = candidates_open(db, counters, error);
    inspector->thresholds = db->threshold_count ? thresholds_open(counters, error) : NULL;
    if (!inspector->search.regexes || !inspector->candidates ||
        (db->threshold_count && !inspector->thresholds)) {
        inspector_close(inspector);
        return NULL;
    }
    return inspector;
}

void inspector_close(struct inspector *inspector)
{
    if (!inspector)
        return;
    thresholds_close(inspector->thresholds);
    candidates_close(inspector->candidates);
    regexes_close(inspector->search.regexes);
    free(inspector);
}

static void run_out_of_memory(struct inspector *inspector, struct inspection *inspection)
{
    inspector->counters->out_of_memory++;
    inspection->suspect->header.failed = true;
}

/* NULL for a packet without a flow. */
static struct flow *claim_flow(struct inspector *inspector, struct inspection *inspection)
{
    const struct weir_host *header = &inspection->suspect->header;
    if (!inspection->flow && header->flow) {
        inspection->flow = flows_claim(inspector->flows, header);
        if (!inspection->flow)
            run_out_of_memory(inspector, inspection);
    }
    return inspection->flow;
}

static bool applies(const struct db_image *db, const struct db_rule *rule,
                    const struct inspection *inspection)
{
    const struct suspect *suspect = inspection->suspect;
    return rule->views & suspect->views && !(rule->needs & ~(uint32_t)suspect->header.facts) &&
           (rule->protocol == DB_PROTOCOL_IP || rule->protocol == suspect_protocol(suspect)) &&
           endpoints_hold(db, rule, suspect) &&
           (rule->fields.count == 0 || fields_hold(db, rule->fields, suspect)) &&
           (rule->flowbit_tests.count == 0 ||
            (suspect->header.flow && flowbits_hold(db, rule->flowbit_tests, inspection->flow)));
}

/* Also spends what matched. */
static bool payload_matches(struct inspector *inspector, struct inspection *inspection,
                            const struct db_rule *rule)
{
    struct suspect *suspect = inspection->suspect;
    unsigned direction = direction_of(&suspect->header);
    struct findings findings;
    views_search(&inspector->search, rule, suspect, inspection->window,
                 inspection->flow ? inspection->flow->spent[direction] : NULL, &findings);
    inspector->counters->searches += findings.searches;
    inspector->counters->search_limits += findings.gave_up;
    if (findings.match_count == 0) {
        suspect->header.failed |= findings.gave_up;
        return false;
    }

    struct flow *flow = matches_in_stream(rule, suspect) ? claim_flow(inspector, inspection) : NULL;
    for (uint32_t i = 0; flow && i < findings.match_count; i++)
        if (!spent_add(&flow->spent[direction], &inspector->flows->spent_bytes,
                       rule - inspector->db->rule, findings.matches[i].from,
                       findings.matches[i].to))
            inspector->counters->spent_evictions++;
    return true;
}

static uint32_t class_of(const struct db_signature *signature)
{
    static const uint32_t classes[] = {
        [DB_ACTION_PASS] = WEIR_CLASS_PASS,
        [DB_ACTION_DROP] = WEIR_CLASS_DROP,
        [DB_ACTION_ALERT] = WEIR_CLASS_ALERT,
    };
    return classes[signature->action];
}

static void add_to_outcome(struct outcome *outcome, const struct db_signature *signature)
{
    /* The more severe actions are evaluated first, but flowbits come before priority. */
    const struct db_signature *so_far = outcome->most_severe;
    if (!so_far || (signature->action == so_far->action && signature->priority < so_far->priority))
        outcome->most_severe = signature;
    outcome->classes |= class_of(signature);
}

static void act(struct inspector *inspector, struct inspection *inspection,
                const struct db_rule *rule)
{
    const struct db_image *db = inspector->db;
    const struct db_signature *signature = &db->signature[rule->signature];
    const struct suspect *suspect = inspection->suspect;
    if (signature->flowbit_changes.count > 0 && claim_flow(inspector, inspection) &&
        !flowbits_change(db, signature->flowbit_changes, inspection->flow))
        run_out_of_memory(inspector, inspection);
    if (inspection->of_frame.classes & WEIR_CLASS_PASS ||
        (signature->no_alert && signature->action == DB_ACTION_ALERT))
        return;

    enum effect effect = EFFECT_FULL;
    if (signature->threshold.count > 0)
        effect = thresholds_count(inspector->thresholds, &db->threshold[signature->threshold.first],
                                  rule - db->rule, suspect);
    if (effect == EFFECT_NONE)
        return;

    add_to_outcome(&inspection->of_frame, signature);
    if (suspect->header.flow && (signature->address_only || matches_in_stream(rule, suspect))) {
        add_to_outcome(&inspection->of_flow, signature);
        if (signature->action == DB_ACTION_PASS && claim_flow(inspector, inspection))
            inspection->flow->is_passed = true;
    }
    if (effect == EFFECT_FULL && !signature->no_alert && signature->action != DB_ACTION_PASS) {
        inspector->counters->alerts++;
        eve_alert(inspector->eve, signature, suspect, NULL);
    }
}

static int severity(uint32_t classes)
{
    return classes & WEIR_CLASS_DROP ? 3 : classes & WEIR_CLASS_ALERT ? 2 : classes != 0;
}

/* A frame that visits again brings the results of its earlier visit. */
static void merge(const struct outcome *outcome, uint32_t *match_id, uint32_t *classes)
{
    if (outcome->most_severe && (*match_id == 0 || severity(outcome->classes) > severity(*classes)))
        *match_id = outcome->most_severe->sid;
    *classes |= outcome->classes;
}

void inspector_begin(struct inspector *inspector, struct suspect *suspect, struct window window)
{
    struct weir_host *header = &suspect->header;
    if (suspect->views == 0)
        return;
    struct inspection inspection = {
        .suspect = suspect,
        .window = window,
        .flow = flows_find(inspector->flows, header->flow),
    };
    if (!candidates_find(inspector->candidates, suspect, window))
        header->failed = true;
    for (const struct db_rule *rule; (rule = candidates_take(inspector->candidates));) {
        inspector->counters->candidates++;
        if (applies(inspector->db, rule, &inspection) &&
            (rule->program.steps.count == 0 || payload_matches(inspector, &inspection, rule))) {
            inspector->counters->matches++;
            act(inspector, &inspection, rule);
        }
    }
    merge(&inspection.of_frame, &header->match_id, &header->classes);
    merge(&inspection.of_flow, &header->flow_match_id, &header->flow_classes);
}

void inspector_transaction(struct inspector *inspector, const struct parser *parser,
                           struct transaction *transaction, unsigned direction, uint32_t stage)
{
    (void)inspector, (void)parser, (void)transaction, (void)direction, (void)stage;
}

void inspector_finish(struct inspector *inspector)
{
    (void)inspector;
}

void inspector_close_transaction(struct inspector *inspector, struct transaction *transaction)
{
    (void)inspector, (void)transaction;
}

bool inspector_wants(const struct inspector *inspector, uint32_t buffer, unsigned direction)
{
    (void)inspector, (void)buffer, (void)direction;
    return true;
}

uint32_t inspector_services(const struct inspector *inspector)
{
    (void)inspector;
    return 0;
}
