/* pcre. The subject of a relative one begins at the cursor, so `^` matches there. */
#include <rte_common.h>

#include "host_fullmatch/keywords/payload.h"

static bool is_cut(const struct search *search, const struct db_step *step, int64_t cursor)
{
    return (step->relative ? cursor : 0) < search->buffer.first;
}

static bool find(struct search *search, const struct hunt *hunt, int64_t first, int64_t last,
                 struct occurrence *found)
{
    int64_t subject = hunt->first_start;
    const struct regex_query query = {
        .regex = hunt->step->record,
        .subject = search_bytes(search, subject),
        .length = search->buffer.end - subject,
        .first_start = first - subject,
        .last_start = last - subject,
        .is_cut = is_cut(search, hunt->step, hunt->cursor),
        .wants_place = search_wants_place(search, hunt->step),
    };
    struct regex_match match;
    if (search->budget < 0 || !regexes_find(search->regexes, &query, &match, &search->budget))
        return false;
    *found = (struct occurrence){subject + match.start, subject + match.end};
    return true;
}

bool run_pcre(struct search *search, const struct db_step *step, int64_t cursor)
{
    bool only_at_start = search->db->regex[step->record].options & DB_PCRE_OPTION_ANCHORED;
    if (only_at_start && is_cut(search, step, cursor))
        return step->negated && search_rest(search, step, cursor);

    int64_t subject = RTE_MAX(step->relative ? cursor : 0, search->buffer.first);
    const struct hunt hunt = {
        .step = step,
        .cursor = cursor,
        .first_start = subject,
        .last_start = only_at_start ? subject : search->buffer.end,
        .steady_from =
            step->relative ? subject + regexes_reach_back(search->regexes, step->record) : 0,
        .key_length = 1,
        .first_is_best = !step->cursor_is_read,
        .find = find,
    };
    return search_hunt(search, &hunt);
}
