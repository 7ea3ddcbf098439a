#include "host_fullmatch/actions.h"

#include "host_fullmatch/keywords/endpoints.h"
#include "host_fullmatch/keywords/flowbits.h"
#include "host_fullmatch/keywords/flowint.h"
#include "host_fullmatch/keywords/threshold.h"
#include "host_fullmatch/keywords/xbits.h"
#include "host_fullmatch/views.h"
#include "p4src/constants.h"

static void add_to_outcome(struct outcome *outcome, const struct alert *alert, uint32_t classes)
{
    /* The more severe actions are evaluated first, but flowbits come before priority. */
    const struct db_signature *so_far = outcome->most_severe;
    const struct db_signature *signature = alert->signature;
    if (!so_far || alert->is_denied > outcome->is_denied ||
        (alert->is_denied == outcome->is_denied && signature->action == so_far->action &&
         signature->priority < so_far->priority)) {
        outcome->most_severe = signature;
        outcome->is_denied = alert->is_denied;
    }
    outcome->classes |= classes;
}

static enum effect effect_of(struct inspector *inspector, const struct db_rule *rule,
                             const struct suspect *suspect)
{
    const struct db_image *db = inspector->db;
    const struct db_signature *signature = &db->signature[rule->signature];
    enum effect effect = EFFECT_FULL;
    if (signature->threshold.count > 0) {
        inspection_await_turn(inspector);
        effect = thresholds_count(inspector->bank->thresholds,
                                  &db->threshold[signature->threshold.first],
                                  rule_identity(db, rule), suspect);
    }
    if (effect == EFFECT_FULL && endpoints_are_suppressed(db, signature->suppressions, suspect))
        return EFFECT_SILENT;
    return effect;
}

static void end_inspection_of_flow(struct inspector *inspector)
{
    struct flow *flow = inspection_claim_flow(inspector);
    if (flow)
        flow->is_passed = true;
}

static void act(struct inspector *inspector, const struct match *match)
{
    struct inspection *now = &inspector->now;
    const struct db_signature *signature = &inspector->db->signature[match->rule->signature];
    struct suspect as_matched = *now->suspect;
    const struct suspect *suspect = &as_matched;
    as_matched.source = match->source;
    as_matched.destination = match->destination;
    as_matched.header.facts = match->facts;

    enum effect effect = effect_of(inspector, match->rule, suspect);
    if (effect == EFFECT_NONE)
        return;

    bool is_pass = signature->action == DB_ACTION_PASS;
    uint32_t classes = policy_classes(inspector->policy, signature);
    struct alert alert = {
        .signature = signature,
        .suspect = suspect,
        .transaction = match->transaction,
        .is_denied = policy_denies(inspector->policy, suspect, signature->sid, classes),
    };
    add_to_outcome(&now->of_frame, &alert, classes);
    if (suspect->header.flow && (signature->address_only || match->transaction ||
                                 matches_in_stream(match->rule, suspect))) {
        add_to_outcome(&now->of_flow, &alert, classes);
        if (is_pass)
            end_inspection_of_flow(inspector);
    }
    if (effect == EFFECT_FULL && !signature->no_alert && (!is_pass || signature->alerts_on_pass)) {
        inspector->counters->alerts++;
        eve_alert(inspector->eve, match->rule, &alert, inspector->kit.alerts);
    }
}

static void act_on_all(struct inspector *inspector)
{
    struct inspection *now = &inspector->now;
    for (uint32_t i = 0; i < now->match_count && !(now->of_frame.classes & WEIR_CLASS_PASS); i++)
        act(inspector, &inspector->matches[i]);
    now->match_count = 0;
}

static void change_state(struct inspector *inspector, const struct db_state_uses *changes)
{
    const struct db_image *db = inspector->db;
    if (changes->xbits.count > 0) {
        inspection_await_turn(inspector);
        xbits_change(inspector->bank->xbits, db, changes->xbits, inspector->now.suspect);
    }
    if (changes->flowbits.count == 0 && changes->flowints.count == 0)
        return;
    struct flow *flow = inspection_claim_flow(inspector);
    if (flow && ((changes->flowbits.count > 0 && !flowbits_change(db, changes->flowbits, flow)) ||
                 (changes->flowints.count > 0 && !flowints_change(db, changes->flowints, flow))))
        inspection_run_out_of_memory(inspector);
}

void actions_add(struct inspector *inspector, const struct db_rule *rule,
                 struct transaction *transaction)
{
    const struct db_signature *signature = &inspector->db->signature[rule->signature];
    const struct suspect *suspect = inspector->now.suspect;
    inspector->counters->matches++;
    change_state(inspector, &signature->changes);
    if (signature->bypass)
        end_inspection_of_flow(inspector);
    if (signature->no_alert && signature->action == DB_ACTION_ALERT)
        return;

    if (inspector->now.match_count == MOST_WAITING_MATCHES)
        act_on_all(inspector);
    struct match *place = inspector->matches + inspector->now.match_count++;
    for (; place > inspector->matches && place[-1].rule > rule; place--)
        *place = place[-1];
    *place = (struct match){rule, transaction, suspect->source, suspect->destination,
                            suspect->header.facts};
}

void actions_release(struct inspector *inspector, const struct transaction *transaction)
{
    for (uint32_t i = 0; i < inspector->now.match_count; i++)
        if (inspector->matches[i].transaction == transaction)
            act_on_all(inspector);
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

void actions_finish(struct inspector *inspector)
{
    struct inspection *now = &inspector->now;
    struct weir_host *header = &now->suspect->header;
    act_on_all(inspector);
    if (!now->of_frame.most_severe)
        return;
    merge(&now->of_frame, &header->match_id, &header->classes);
    merge(&now->of_flow, &header->flow_match_id, &header->flow_classes);
    eve_finish(inspector->eve, policy_denies(inspector->policy, now->suspect, header->match_id,
                                             header->classes | header->flow_classes));
}
