/* bsize, urilen and bufferlen. */
#include "host_fullmatch/keywords/payload.h"

bool run_size(struct search *search, const struct db_step *step, int64_t cursor)
{
    const struct db_size *test = &search->db->size[step->record];
    uint64_t size = search->buffer.end - (step->relative ? cursor : 0);
    bool holds = test->low <= size && size <= test->high;
    return holds != step->negated && search_rest(search, step, cursor);
}
