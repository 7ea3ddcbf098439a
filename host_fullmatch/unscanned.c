#include "host_fullmatch/unscanned.h"

#include "host_fullmatch/inspection.h"
#include "host_fullmatch/keywords/flowbits.h"
#include "host_fullmatch/pursuit.h"

#define RESPONSE 1

static bool has_matched(const struct pursuit *pursuit, uint32_t rule)
{
    for (uint32_t i = 0; i < pursuit->count; i++)
        if (pursuit->leads[i].rule == rule)
            return pursuit->leads[i].has_matched;
    return false;
}

static bool may_hold(struct inspector *inspector, const struct db_buffer_test *test)
{
    struct search *search = &inspector->search;
    struct bytes value;

    search_select_program(search, &test->program);
    for (uint32_t i = 0; buffers_get(inspector->kit.buffers, test->source, i, &value); i++)
        if (search_run(search, (struct buffer){value.data, 0, value.length, 0}) ||
            search->budget < 0)
            return true;
    return false;
}

static bool head_allows(struct inspector *inspector, const struct db_unscanned *unscanned)
{
    const struct db_image *db = inspector->db;
    const struct db_buffer_test *test = &db->buffer_test[db->rule[unscanned->rule].buffers.first];

    for (uint32_t bits = unscanned->settled_buffers; bits; bits >>= 1, test++)
        if (bits & 1 && !may_hold(inspector, test))
            return false;
    return true;
}

bool unscanned_may_match(struct inspector *inspector, const struct parser *parser,
                         struct transaction *transaction)
{
    const struct db_image *db = inspector->db;
    const struct pursuit *pursuit = transaction->pursuit[RESPONSE];

    if (!pursuit || pursuit->bank != inspector->bank->serial)
        return true;
    /* The literals of raw tests that have held may lie before all that the NIC scans. */
    for (uint32_t i = 0; i < pursuit->count; i++)
        if (pursuit->leads[i].payload_held && !pursuit->leads[i].has_matched)
            return true;

    buffers_select(inspector->kit.buffers, inspector->now.suspect, parser, transaction, RESPONSE);
    for (uint32_t i = 0; i < db->unscanned_count; i++) {
        const struct db_unscanned *it = &db->unscanned[i];

        if (flowbits_hold(db, db->rule[it->rule].state_tests.flowbits, inspector->now.flow) &&
            head_allows(inspector, it) && !has_matched(pursuit, it->rule))
            return true;
    }
    return false;
}
