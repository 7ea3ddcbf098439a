#include "host_fullmatch/keywords/flowbits.h"

#include <stdlib.h>

static struct variable *find(const struct flow *flow, const struct db_flowbit *flowbit)
{
    return flow && flow->flowbits ? variables_find(flow->flowbits, flowbit->name) : NULL;
}

bool flowbits_hold(const struct db_image *db, struct weir_span tests, const struct flow *flow)
{
    DB_EACH (test, db, flowbit_use, tests) {
        bool holds = false;
        DB_EACH (ref, db, flowbit_ref, test->flowbits)
            holds |= (find(flow, &db->flowbit[ref->flowbit]) != NULL) ==
                     (test->verb == DB_FLOWBIT_VERB_IS_SET);
        if (!holds)
            return false;
    }
    return true;
}

bool flowbits_change(const struct db_image *db, struct weir_span changes, struct flow *flow)
{
    DB_EACH (change, db, flowbit_use, changes) {
        DB_EACH (ref, db, flowbit_ref, change->flowbits) {
            const struct db_flowbit *flowbit = &db->flowbit[ref->flowbit];
            struct variable *variable = find(flow, flowbit);
            if (variable && change->verb != DB_FLOWBIT_VERB_SET) {
                variables_remove(flow->flowbits, variable);
                flow->gates_bank = 0;
            } else if (!variable && change->verb != DB_FLOWBIT_VERB_UNSET) {
                if (!variables_claim(&flow->flowbits, flowbit->name))
                    return false;
                flow->gates_bank = 0;
            }
        }
    }
    return true;
}

static int compare_names(const void *name, const void *flowbit)
{
    uint64_t one = *(const uint64_t *)name;
    uint64_t other = ((const struct db_flowbit *)flowbit)->name;
    return (one > other) - (one < other);
}

uint32_t flowbits_gates(const struct db_image *db, const struct flow *flow)
{
    uint32_t gates = 0;
    for (uint32_t i = 0; flow->flowbits && i < flow->flowbits->count; i++) {
        const struct db_flowbit *flowbit =
            bsearch(&flow->flowbits->all[i].name, db->flowbit, db->flowbit_count, sizeof *flowbit,
                    compare_names);
        gates |= flowbit ? flowbit->gate : 0;
    }
    return gates;
}
