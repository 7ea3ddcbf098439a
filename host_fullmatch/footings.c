#include "host_fullmatch/footings.h"

#include <rte_common.h>
#include <stdlib.h>
#include <string.h>

#include "dfa_compiler/inspection.h"
#include "host_fullmatch/search.h"

/* NULL unless the step is a content that must be there. */
static const struct db_content *required_content(const struct db_image *db,
                                                 const struct db_step *step)
{
    return step->keyword == DB_KEYWORD_CONTENT && !step->negated ? &db->content[step->record]
                                                                 : NULL;
}

static bool depends_on_bytes_alone(const struct db_rule *rule)
{
    const struct db_state_uses *state = &rule->state_tests;
    return rule->views & WEIR_VIEW_STREAM && !rule->program.anchored && !rule->fields.count &&
           !rule->buffers.count && !state->flowbits.count && !state->flowints.count &&
           !state->xbits.count;
}

/* Only a chain of contents has one. Those before `own` must end before it starts. */
static uint16_t reach_of(const struct db_image *db, const struct db_rule *rule, uint32_t own)
{
    const struct db_step *steps = db->step + rule->program.steps.first;
    int64_t end = 0, reach = 0;
    if (!depends_on_bytes_alone(rule))
        return 0;
    for (uint32_t i = 0; i < rule->program.steps.count; i++) {
        const struct db_content *content = required_content(db, &steps[i]);
        if (!content || content->ends_with || content->start.is_variable ||
            content->span.is_variable || steps[i].relative != (i > 0))
            return 0;
        int64_t distance = as_distance(content->start.constant);
        if (i <= own && distance < 0)
            return 0;
        end =
            i <= own ? content->pattern.count : end + distance + as_length(content->span.constant);
        reach = i <= own ? end : RTE_MAX(reach, end);
    }
    return reach <= WEIR_WINDOW_BYTES ? reach : 0;
}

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
        const struct db_content *content = required_content(db, &steps[i]);
        if (!content || !covers_cases(db, literal, content))
            continue;
        const uint8_t *pattern = db->byte + content->pattern.first;
        const uint8_t *text = memmem(pattern, content->pattern.count,
                                     db->byte + literal->text.first, literal->text.count);
        if (text && text - pattern <= UINT8_MAX)
            return (struct footing){true, i, text - pattern, reach_of(db, rule, i)};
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
