/* isdataat. Suricata counts a relative position from 1, and an absolute one from 0. */
#include "host_fullmatch/keywords/payload.h"

bool run_isdataat(struct search *search, const struct db_step *step, int64_t cursor)
{
    const struct db_is_data_at *test = &search->db->is_data_at[step->record];
    int64_t needed =
        (step->relative ? cursor : 1) + as_length(search_value(search, &test->position));
    bool is_there = needed <= search->buffer.end;
    return is_there != step->negated && search_rest(search, step, cursor);
}
