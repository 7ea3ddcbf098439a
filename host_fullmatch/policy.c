#include "host_fullmatch/policy.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "p4src/constants.h"

#define ACTION_CLASSES (WEIR_CLASS_ALERT | WEIR_CLASS_DROP | WEIR_CLASS_PASS)

#define FITS(ternary, number) ((((ternary).value ^ (number)) & (ternary).mask) == 0)

static const char *index_rules(struct policy *policy)
{
    const struct policy_rule_classes *rules = policy->image.rule_classes;
    for (uint32_t i = 0; i < policy->image.rule_classes_count; i++) {
        if (i > 0 && rules[i - 1].sid >= rules[i].sid)
            return "a sid is repeated or out of order";
        policy->sets_with_rules_off |= rules[i].off_in;
    }
    return NULL;
}

struct policy *policy_open(const void *image, size_t size, char error[HOST_ERROR_SIZE])
{
    struct policy *policy = calloc(1, sizeof *policy + size);
    if (!policy) {
        snprintf(error, HOST_ERROR_SIZE, "there is not enough memory for the host's policy");
        return NULL;
    }
    const char *fault = policy_image_open(&policy->image, memcpy(policy->bytes, image, size), size);
    if (!fault)
        fault = index_rules(policy);
    if (!fault)
        return policy;
    snprintf(error, HOST_ERROR_SIZE, "the host's policy is damaged: %s", fault);
    free(policy);
    return NULL;
}

struct policy_rule_classes policy_of_rule(const struct policy *policy, uint32_t sid)
{
    struct policy_rule_classes found = {0};
    if (!policy || policy->image.rule_classes_count == 0)
        return found;
    const struct policy_rule_classes *rule = policy->image.rule_classes;
    for (uint32_t left = policy->image.rule_classes_count; left > 1; left -= left / 2)
        rule += rule[left / 2].sid <= sid ? left / 2 : 0;
    return rule->sid == sid ? *rule : found;
}

uint32_t policy_classes(const struct policy *policy, const struct db_signature *signature)
{
    uint32_t given = policy_of_rule(policy, signature->sid).classes;
    uint32_t others = given & ~ACTION_CLASSES;
    if (signature->action == DB_ACTION_PASS)
        return others | WEIR_CLASS_PASS;
    bool drops = given & WEIR_CLASS_DROP ||
                 (signature->action == DB_ACTION_DROP && !(given & WEIR_CLASS_ALERT));
    return others | (drops ? WEIR_CLASS_DROP : WEIR_CLASS_ALERT);
}

bool policy_denies(const struct policy *policy, const struct suspect *suspect, uint32_t match_id,
                   uint32_t classes)
{
    const struct endpoint *to = &suspect->frame_destination;
    for (uint32_t i = 0; policy && i < policy->image.entry_count; i++) {
        const struct policy_entry *entry = &policy->image.entry[i];
        if (FITS(entry->classes, classes) && FITS(entry->match_id, match_id) &&
            FITS(entry->upper, to->upper) && FITS(entry->lower, to->lower) &&
            FITS(entry->port, to->port))
            return entry->denies;
    }
    return classes & WEIR_CLASS_DROP;
}
