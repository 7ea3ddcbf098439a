#include "host_fullmatch/keywords/flowint.h"

#include <stdlib.h>

struct flowint {
    uint32_t value;
    bool is_set;
};

static struct flowint read_flowint(const struct flow *flow, uint32_t number)
{
    return flow && flow->flowints ? flow->flowints[number] : (struct flowint){0};
}

static uint32_t operand_of(const struct db_image *db, const struct db_flowint_use *use,
                           const struct flow *flow)
{
    if (use->other.count == 0)
        return use->constant;
    return read_flowint(flow, db->flowint_ref[use->other.first].flowint).value;
}

static bool holds(uint32_t verb, struct flowint flowint, uint32_t operand)
{
    if (!flowint.is_set)
        return verb == DB_FLOWINT_VERB_IS_NOT_SET;
    switch (verb) {
    case DB_FLOWINT_VERB_EQUAL:
        return flowint.value == operand;
    case DB_FLOWINT_VERB_NOT_EQUAL:
        return flowint.value != operand;
    case DB_FLOWINT_VERB_LESS:
        return flowint.value < operand;
    case DB_FLOWINT_VERB_LESS_OR_EQUAL:
        return flowint.value <= operand;
    case DB_FLOWINT_VERB_GREATER:
        return flowint.value > operand;
    case DB_FLOWINT_VERB_GREATER_OR_EQUAL:
        return flowint.value >= operand;
    default:
        return verb == DB_FLOWINT_VERB_IS_SET;
    }
}

bool flowints_hold(const struct db_image *db, struct weir_span tests, const struct flow *flow)
{
    DB_EACH (test, db, flowint_use, tests)
        if (!holds(test->verb, read_flowint(flow, test->flowint), operand_of(db, test, flow)))
            return false;
    return true;
}

bool flowints_change(const struct db_image *db, struct weir_span changes, struct flow *flow)
{
    if (!flow->flowints)
        flow->flowints = calloc(db->flowint_count, sizeof *flow->flowints);
    if (!flow->flowints)
        return false;

    DB_EACH (change, db, flowint_use, changes) {
        struct flowint *flowint = &flow->flowints[change->flowint];
        uint32_t operand = operand_of(db, change, flow);
        if (change->verb == DB_FLOWINT_VERB_SET)
            *flowint = (struct flowint){operand, true};
        else if (change->verb == DB_FLOWINT_VERB_ADD)
            *flowint = (struct flowint){flowint->value + operand, true};
        else if (flowint->is_set)
            flowint->value -= operand;
    }
    return true;
}
