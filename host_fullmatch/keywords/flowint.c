#include "host_fullmatch/keywords/flowint.h"

struct flowint {
    uint32_t value;
    bool is_set;
};

static struct flowint read_flowint(const struct db_image *db, const struct flow *flow,
                                   uint32_t number)
{
    const struct variable *variable =
        flow ? variables_find(flow->flowints, db->flowint[number].name) : NULL;
    return (struct flowint){variable ? variable->value : 0, variable != NULL};
}

static uint32_t operand_of(const struct db_image *db, const struct db_flowint_use *use,
                           const struct flow *flow)
{
    if (use->other.count == 0)
        return use->constant;
    return read_flowint(db, flow, db->flowint_ref[use->other.first].flowint).value;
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
        if (!holds(test->verb, read_flowint(db, flow, test->flowint), operand_of(db, test, flow)))
            return false;
    return true;
}

bool flowints_change(const struct db_image *db, struct weir_span changes, struct flow *flow)
{
    DB_EACH (change, db, flowint_use, changes) {
        uint32_t operand = operand_of(db, change, flow);
        uint64_t name = db->flowint[change->flowint].name;
        if (change->verb == DB_FLOWINT_VERB_SET || change->verb == DB_FLOWINT_VERB_ADD) {
            struct variable *flowint = variables_claim(&flow->flowints, name);
            if (!flowint)
                return false;
            flowint->value = operand + (change->verb == DB_FLOWINT_VERB_ADD ? flowint->value : 0);
        } else {
            struct variable *flowint = variables_find(flow->flowints, name);
            if (flowint)
                flowint->value -= operand;
        }
    }
    return true;
}
