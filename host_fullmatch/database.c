#include "host_fullmatch/database.h"

#include <stdbool.h>

static bool operand_is_sound(const struct db_operand *operand)
{
    return operand->slot < DB_VARIABLE_SLOTS;
}

static bool number_is_sound(const struct db_number *number)
{
    return operand_is_sound(&number->size) && operand_is_sound(&number->offset) &&
           number->shift < 64 && number->base != 1 && number->base <= 16;
}

static bool step_is_sound(const struct db_image *db, const struct db_step *step)
{
    uint32_t i = step->record;
    switch (step->keyword) {
    case DB_KEYWORD_CONTENT:
        return i < db->content_count && db->content[i].pattern.count > 0 &&
               operand_is_sound(&db->content[i].start) && operand_is_sound(&db->content[i].span);
    case DB_KEYWORD_PCRE:
        return i < db->regex_count;
    case DB_KEYWORD_IS_DATA_AT:
        return i < db->is_data_at_count && operand_is_sound(&db->is_data_at[i].position);
    case DB_KEYWORD_BYTE_TEST:
        return i < db->byte_test_count && number_is_sound(&db->byte_test[i].number) &&
               operand_is_sound(&db->byte_test[i].operand);
    case DB_KEYWORD_BYTE_JUMP:
        return i < db->byte_jump_count && number_is_sound(&db->byte_jump[i].number) &&
               db->byte_jump[i].align > 0;
    case DB_KEYWORD_BYTE_EXTRACT:
        return i < db->byte_extract_count && number_is_sound(&db->byte_extract[i].number) &&
               db->byte_extract[i].align > 0 && db->byte_extract[i].slot < DB_VARIABLE_SLOTS;
    case DB_KEYWORD_SIZE:
        return i < db->size_count;
    case DB_KEYWORD_BASE64_DECODE:
        return i < db->base64_decode_count;
    default:
        return i < db->byte_math_count && number_is_sound(&db->byte_math[i].number) &&
               operand_is_sound(&db->byte_math[i].operand) &&
               db->byte_math[i].slot < DB_VARIABLE_SLOTS;
    }
}

static bool transform_is_sound(const struct db_transform *transform)
{
    return (transform->kind != DB_TRANSFORM_KIND_XOR || transform->key.count > 0) &&
           (transform->kind != DB_TRANSFORM_KIND_PCRE_CAPTURE || transform->regex.count > 0);
}

const char *database_open(struct db_image *db, const void *data, size_t size)
{
    const char *fault = db_image_open(db, data, size);
    if (fault)
        return fault;
    if (db->group_count != DB_GROUPS || db->address_index_count != 1 ||
        db->agenda_count != 2 * DB_SERVICES * DB_STAGES || db->demand_count != 1 ||
        db->demand->buffers.count != DB_BUFFERS)
        return "an index is missing";
    for (uint32_t i = 0; i < db->step_count; i++)
        if (!step_is_sound(db, &db->step[i]))
            return "a payload test is out of range";
    for (uint32_t i = 0; i < db->rule_count; i++)
        if (db->rule[i].program.steps.count > DB_MOST_STEPS)
            return "a rule has too many payload tests";
    for (uint32_t i = 0; i < db->buffer_test_count; i++)
        if (db->buffer_test[i].program.steps.count > DB_MOST_STEPS)
            return "a rule has too many payload tests";
    for (uint32_t i = 0; i < db->transform_count; i++)
        if (!transform_is_sound(&db->transform[i]))
            return "a transform lacks its argument";
    for (uint32_t i = 0; i < db->literal_count; i++) {
        const struct db_literal *literal = &db->literal[i];
        if (literal->text.count == 0 || literal->text.count > DB_LONGEST_LITERAL ||
            literal->rules.count == 0)
            return "a literal is out of range";
    }
    return NULL;
}

const struct db_rule *database_find_rule(const struct db_image *db, uint64_t identity)
{
    for (uint32_t low = 0, high = db->sorted_rule_count; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        const struct db_rule *rule = &db->rule[db->sorted_rule[middle].rule];
        uint64_t found = rule_identity(db, rule);
        if (found == identity)
            return rule;
        if (found < identity)
            low = middle + 1;
        else
            high = middle;
    }
    return NULL;
}
