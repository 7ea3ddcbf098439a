#include "host_fullmatch/footings.h"

#include <rte_common.h>
#include <stdlib.h>
#include <string.h>

/* Whether the literal is found in every case in which the content matches. */
static bool covers_cases(const struct db_image *db, const struct db_literal *literal,
                         const struct db_content *content)
{
    if (literal->nocase || !content->nocase)
        return true;
    const uint8_t *text = db->byte + literal->text.first;
    for (uint32_t i = 0; i < literal->text.count; i++)
        if (text[i] >= 'a' && text[i] <= 'z')
            return false;
    return true;
}

static struct footing footing_of(const struct db_image *db, const struct db_literal *literal,
                                 const struct db_rule *rule)
{
    const struct db_step *steps = db->step + rule->program.steps.first;
    uint32_t count = RTE_MIN(rule->program.steps.count, (uint32_t)UINT8_MAX);
    for (uint32_t i = 0; i < count && steps[i].keyword != DB_KEYWORD_BASE64_DECODE; i++) {
        if (steps[i].keyword != DB_KEYWORD_CONTENT || steps[i].negated)
            continue;
        const struct db_content *content = &db->content[steps[i].record];
        const uint8_t *pattern = db->byte + content->pattern.first;
        const uint8_t *text = memmem(pattern, content->pattern.count,
                                     db->byte + literal->text.first, literal->text.count);
        if (text && text - pattern <= UINT8_MAX && covers_cases(db, literal, content))
            return (struct footing){true, i, text - pattern};
    }
    return (struct footing){0};
}

/* A scan passes over the occurrences of any other that are out of place. */
static bool is_found_anywhere(const struct db_literal *literal)
{
    return literal->last_start == DB_ANYWHERE && literal->tail == DB_ANYWHERE &&
           literal->least_size == 0 && literal->most_size == DB_ANYWHERE;
}

struct footing *footings_find(const struct db_image *db)
{
    struct footing *footings = calloc((size_t)db->rule_ref_count + 1, sizeof *footings);
    for (uint32_t group = 0; footings && group < db->group_count; group++)
        DB_EACH (literal, db, literal, db->scanner[db->group[group].scanner].literals)
            if (is_found_anywhere(literal))
                DB_EACH (ref, db, rule_ref, literal->rules)
                    footings[ref - db->rule_ref] = footing_of(db, literal, &db->rule[ref->rule]);
    return footings;
}
