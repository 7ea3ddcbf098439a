#include "host_fullmatch/inspection.h"

#include "host_fullmatch/keywords/endpoints.h"
#include "host_fullmatch/keywords/fields.h"
#include "host_fullmatch/keywords/flowbits.h"
#include "host_fullmatch/keywords/flowint.h"
#include "host_fullmatch/keywords/xbits.h"
#include "p4src/constants.h"

void inspection_run_out_of_memory(struct inspector *inspector)
{
    inspector->counters->out_of_memory++;
    inspector->now.suspect->header.failed |= WEIR_FAILED_RESOURCES;
}

struct flow *inspection_claim_flow(struct inspector *inspector)
{
    struct inspection *now = &inspector->now;
    if (!now->flow && now->suspect->header.flow) {
        now->flow = flows_claim(inspector->flows, &now->suspect->header);
        if (!now->flow)
            inspection_run_out_of_memory(inspector);
    }
    return now->flow;
}

static bool is_off(const struct inspector *inspector, const struct db_rule *rule)
{
    uint32_t rule_set = 1u << inspector->now.suspect->header.rule_set % 32;
    uint32_t sid = inspector->db->signature[rule->signature].sid;
    return inspector->policy->sets_with_rules_off & rule_set &&
           policy_of_rule(inspector->policy, sid).off_in & rule_set;
}

bool inspection_concerns(const struct inspector *inspector, const struct db_rule *rule)
{
    const struct suspect *suspect = inspector->now.suspect;
    return (rule->protocol == DB_PROTOCOL_IP || rule->protocol == suspect_protocol(suspect)) &&
           endpoints_hold(inspector->db, rule, suspect) &&
           !(inspector->policy && is_off(inspector, rule));
}

static bool state_holds(const struct inspector *inspector, const struct db_state_uses *tests)
{
    const struct db_image *db = inspector->db;
    const struct inspection *now = &inspector->now;
    if ((tests->flowbits.count > 0 || tests->flowints.count > 0) &&
        !(now->suspect->header.flow && flowbits_hold(db, tests->flowbits, now->flow) &&
          flowints_hold(db, tests->flowints, now->flow)))
        return false;
    if (tests->xbits.count == 0)
        return true;
    inspection_await_turn(inspector);
    return xbits_hold(inspector->bank->xbits, db, tests->xbits, now->suspect);
}

bool inspection_allows(const struct inspector *inspector, const struct db_rule *rule)
{
    const struct suspect *suspect = inspector->now.suspect;
    return !(rule->needs & ~(uint32_t)suspect->header.facts) &&
           (rule->fields.count == 0 || fields_hold(inspector->db, rule->fields, suspect)) &&
           state_holds(inspector, &rule->state_tests);
}

static enum finding test_buffer(struct inspector *inspector, const struct db_buffer_test *test)
{
    struct search *search = &inspector->search;
    struct bytes value;
    uint32_t index = 0;
    bool gave_up = false;
    search_select_program(search, &test->program);
    for (; buffers_get(inspector->kit.buffers, test->source, index, &value); index++) {
        inspector->counters->searches++;
        if (search_run(search, (struct buffer){value.data, 0, value.length, 0}))
            return FINDING_MATCH;
        gave_up |= search->budget < 0;
    }
    inspector->counters->search_limits += gave_up;
    if (gave_up)
        inspector->now.suspect->header.failed |= WEIR_FAILED_SEARCH_LIMIT;
    /* An absent one may yet come, as certificates do after the first state of a handshake. */
    bool may_change = index == 0 || inspector->db->source[test->source].changes;
    return may_change && !gave_up ? FINDING_NOT_YET : FINDING_NEVER;
}

enum finding inspection_test_buffers(struct inspector *inspector, const struct db_rule *rule)
{
    DB_EACH (test, inspector->db, buffer_test, rule->buffers) {
        enum finding finding = test_buffer(inspector, test);
        if (finding != FINDING_MATCH)
            return finding;
    }
    return FINDING_MATCH;
}
