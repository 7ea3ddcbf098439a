#include "host_fullmatch/keywords/flowbits.h"

#include <stdlib.h>

static bool is_set(const struct flow *flow, uint32_t flowbit)
{
    return flow && flow->flowbits && flow->flowbits[flowbit / 64] >> flowbit % 64 & 1;
}

bool flowbits_hold(const struct db_image *db, struct weir_span tests, const struct flow *flow)
{
    DB_EACH (test, db, flowbit_use, tests) {
        bool holds = false;
        DB_EACH (ref, db, flowbit_ref, test->flowbits)
            holds |= is_set(flow, ref->flowbit) == (test->verb == DB_FLOWBIT_VERB_IS_SET);
        if (!holds)
            return false;
    }
    return true;
}

bool flowbits_change(const struct db_image *db, struct weir_span changes, struct flow *flow)
{
    uint32_t words = db->flowbit_count / 64 + 1;
    if (!flow->flowbits)
        flow->flowbits = calloc(words, sizeof *flow->flowbits);
    if (!flow->flowbits)
        return false;

    DB_EACH (change, db, flowbit_use, changes) {
        DB_EACH (ref, db, flowbit_ref, change->flowbits) {
            if (change->verb == DB_FLOWBIT_VERB_TOGGLE ||
                is_set(flow, ref->flowbit) != (change->verb == DB_FLOWBIT_VERB_SET))
                flow->flowbits[ref->flowbit / 64] ^= UINT64_C(1) << ref->flowbit % 64;
        }
    }

    /* Flowbits share gates, so clearing one need not close its gate. */
    flow->gates = 0;
    for (uint32_t word = 0; word < words; word++)
        for (uint64_t bits = flow->flowbits[word]; bits; bits &= bits - 1)
            flow->gates |= db->flowbit[64 * word + __builtin_ctzll(bits)].gate;
    return true;
}
