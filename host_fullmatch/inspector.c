#include "host_fullmatch/inspector.h"

#include "host_fullmatch/actions.h"
#include "host_fullmatch/candidates.h"
#include "host_fullmatch/keywords/endpoints.h"
#include "host_fullmatch/keywords/flowbits.h"
#include "host_fullmatch/transactions.h"
#include "host_fullmatch/views.h"
#include "p4src/constants.h"

#define RULES_AT_ONCE 32u

struct inspector *inspector_open(const struct host_config *config, bool expects_reloads,
                                 struct flows *flows, struct eve *eve, struct counters *counters)
{
    struct inspector *inspector = calloc(1, sizeof *inspector);
    if (!inspector)
        return NULL;
    inspector->config = config;
    inspector->expects_reloads = expects_reloads;
    inspector->flows = flows;
    inspector->eve = eve;
    inspector->counters = counters;
    return inspector;
}

void inspector_close(struct inspector *inspector)
{
    free(inspector);
}

static void turn_to(struct inspector *inspector, const struct bank *bank)
{
    inspector->bank = bank;
    inspector->db = inspector->search.db = &bank->db;
    inspector->kit = bank->toolkits[inspector->config->worker];
    inspector->search.regexes = inspector->kit.regexes;
}

static const struct bank *newest_bank(const struct inspector *inspector)
{
    const struct bank *const *banks = inspector->banks;
    return banks[!banks[0] || (banks[1] && banks[1]->serial > banks[0]->serial)];
}

void inspector_adopt(struct inspector *inspector, struct bank *const banks[BANKS],
                     const struct policy *policy)
{
    for (uint32_t i = 0; i < BANKS; i++)
        inspector->banks[i] = banks[i];
    inspector->policy = policy;
    turn_to(inspector, newest_bank(inspector));
}

bool inspector_select(struct inspector *inspector, uint8_t generation)
{
    if (inspector->bank->generation == generation)
        return true;
    const struct bank *bank = inspector->banks[generation % BANKS];
    bool is_loaded = bank && bank->generation == generation;
    turn_to(inspector, is_loaded ? bank : newest_bank(inspector));
    return is_loaded;
}

uint32_t inspector_gates(struct inspector *inspector, struct flow *flow, uint8_t generation)
{
    if (!flow || !flow->flowbits)
        return 0;
    if (!inspector_select(inspector, generation))
        return UINT32_MAX;
    if (flow->gates_bank != inspector->bank->serial) {
        flow->gates_bank = inspector->bank->serial;
        flow->gates = flowbits_gates(inspector->db, flow);
    }
    return flow->gates;
}

bool inspector_wants(const struct inspector *inspector, uint32_t buffer, unsigned direction)
{
    const struct db_image *db = inspector->db;
    if (inspector->expects_reloads && buffer_is_body(buffer))
        return true;
    return buffer < DB_BUFFERS && db->byte[db->demand->buffers.first + buffer] >> direction & 1;
}

uint32_t inspector_services(const struct inspector *inspector)
{
    return inspector->db->demand->services;
}

static bool payload_matches(struct inspector *inspector, const struct db_rule *rule,
                            const struct whereabouts *whereabouts, struct findings *findings)
{
    const struct inspection *now = &inspector->now;
    unsigned direction = direction_of(&now->suspect->header);
    views_search(&inspector->search, rule, now->suspect, now->window,
                 now->flow ? now->flow->spent[direction] : NULL, whereabouts, findings);
    inspector->counters->searches += findings->searches;
    inspector->counters->search_limits += findings->gave_up;
    if (findings->gave_up && findings->match_count == 0)
        now->suspect->header.failed |= WEIR_FAILED_SEARCH_LIMIT;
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
        if (!spent_add(&flow->spent[direction_of(&suspect->header)], inspector->flows->spent_memory,
                       rule_identity(inspector->db, rule), findings->matches[i].from,
                       findings->matches[i].to))
            inspector->counters->spent_evictions++;
}

/* A rule for a direction's first packet is shown the first of each generation, and takes only one.
 */
static bool is_first_match(struct inspector *inspector, const struct db_rule *rule)
{
    if (!inspector->expects_reloads || !(rule->needs & WEIR_FACT_FIRST_IN_DIRECTION))
        return true;
    struct flow *flow = inspection_claim_flow(inspector);
    if (!flow)
        return true;
    struct spent **spent = &flow->spent[direction_of(&inspector->now.suspect->header)];
    uint64_t identity = rule_identity(inspector->db, rule);
    if (spent_run(*spent, identity, 1))
        return false;
    inspector->counters->spent_evictions +=
        !spent_add(spent, inspector->flows->spent_memory, identity, 0, 1);
    return true;
}

/* Returns whether the present occurrences of its literal can give the rule no further match. */
static bool try_raw_rule(struct inspector *inspector, const struct db_rule *rule,
                         const struct whereabouts *whereabouts)
{
    struct findings findings;
    findings.match_count = 0;
    if (!inspection_allows(inspector, rule))
        return !(rule->views & WEIR_VIEW_STREAM);
    bool has_payload_tests = rule->program.steps.count > 0;
    if (!has_payload_tests || payload_matches(inspector, rule, whereabouts, &findings)) {
        if (inspection_test_buffers(inspector, rule) != FINDING_MATCH ||
            !is_first_match(inspector, rule))
            return false;
        spend(inspector, rule, &findings);
        actions_add(inspector, rule, NULL);
    }
    return has_payload_tests && !findings.is_open_ended && !findings.gave_up;
}

/* Takes the next candidates that are about the suspect, and returns how many. */
static uint32_t take_candidates(struct inspector *inspector, struct recall *recall,
                                const struct db_rule *rules[RULES_AT_ONCE])
{
    const struct suspect *suspect = inspector->now.suspect;
    uint32_t count = 0;
    for (uint32_t number;
         count < RULES_AT_ONCE && (number = rule_set_take(inspector->kit.candidates)) != NO_RULE;) {
        const struct db_rule *rule = &inspector->db->rule[number];
        inspector->counters->candidates++;
        if (rule->views & suspect->views && inspection_concerns(inspector, rule))
            rules[count++] = rule;
        else if (recall && !endpoints_hold(inspector->db, rule, suspect))
            recall_exhaust(recall, number);
    }
    return count;
}

/* `recall` is NULL unless it knows where their literals lie. */
static void try_raw_rules(struct inspector *inspector, struct recall *recall)
{
    const struct db_rule *rules[RULES_AT_ONCE];
    const struct db_program *programs[RULES_AT_ONCE];
    for (uint32_t count = RULES_AT_ONCE; count == RULES_AT_ONCE;) {
        count = take_candidates(inspector, recall, rules);
        for (uint32_t i = 0; i < count; i++)
            programs[i] = &rules[i]->program;
        search_prefetch(inspector->db, programs, count);
        for (uint32_t i = 0; i < count; i++) {
            uint32_t number = rules[i] - inspector->db->rule;
            if (!recall)
                try_raw_rule(inspector, rules[i], NULL);
            else if (try_raw_rule(inspector, rules[i], recall_whereabouts(recall, number)))
                recall_exhaust(recall, number);
        }
    }
}

void inspector_begin(struct inspector *inspector, struct suspect *suspect, struct window window)
{
    inspector_select(inspector, suspect->header.generation);
    regexes_set_time(inspector->kit.regexes, suspect->stamp.nanoseconds);
    eve_begin(inspector->eve, suspect, window);
    inspector->inspections++;
    inspector->now = (struct inspection){
        .suspect = suspect,
        .window = window,
        .sender = suspect->source,
        .traits = {suspect->header.service, {suspect->source.port, suspect->destination.port}},
        .flow = flows_find(inspector->flows, suspect->header.flow),
    };
    if (!(suspect->views & ~WEIR_VIEW_PROTOCOL))
        return;
    buffers_select(inspector->kit.buffers, suspect, NULL, NULL, 0);
    try_raw_rules(inspector, candidates_find(inspector));
}

void inspector_finish(struct inspector *inspector)
{
    actions_finish(inspector);
}
