/* The classes that the policy gives to rules, and what it does with them. */
#ifndef WEIR_HOST_POLICY_H
#define WEIR_HOST_POLICY_H

#include "host_fullmatch/database.h"
#include "host_fullmatch/policy_layout.h"
#include "host_fullmatch/suspect.h"

/* NULL is the policy that leaves each rule its own action. To be freed with `free`. */
struct policy {
    struct policy_image image;
    uint32_t sets_with_rules_off; /* A bit for each rule set. */
    uint64_t bytes[];
};

/* Copies the image. Returns NULL with one line in `error`. */
struct policy *policy_open(const void *image, size_t size, char error[HOST_ERROR_SIZE]);

/* All zeros for a rule that the policy does not name. */
struct policy_rule_classes policy_of_rule(const struct policy *policy, uint32_t sid);

/* Those of a match. The classes ALERT and DROP take the place of an action other than `pass`. */
uint32_t policy_classes(const struct policy *policy, const struct db_signature *signature);

/* Whether the suspect's frame, with this match, is to be kept from its destination. */
bool policy_denies(const struct policy *policy, const struct suspect *suspect, uint32_t match_id,
                   uint32_t classes);

#endif
