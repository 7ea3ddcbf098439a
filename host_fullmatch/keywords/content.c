/* content, with nocase, offset, depth, distance, within, startswith and endswith. */
#include <rte_common.h>

#include "host_fullmatch/keywords/payload.h"
#include "host_fullmatch/pattern.h"

#define BYTES_FOR_A_STEP 128

static bool find(struct search *search, const struct hunt *hunt, int64_t first, int64_t last,
                 struct occurrence *found)
{
    const struct db_content *content = &search->db->content[hunt->step->record];
    const struct pattern pattern = {search->db->byte + content->pattern.first,
                                    content->pattern.count, content->nocase};
    int64_t skipped = pattern_find(&pattern, search_bytes(search, first), last - first + 1);
    search->budget -= skipped / BYTES_FOR_A_STEP;
    *found = (struct occurrence){first + skipped, first + skipped + content->pattern.count};
    return found->start <= last;
}

/* Whether the next step asks for a content that may lie any way on. */
static bool next_has_no_limit(const struct search *search, const struct db_step *step)
{
    const struct db_step *next = step + 1;
    if (next == search->steps + search->step_count || next->keyword != DB_KEYWORD_CONTENT ||
        next->negated)
        return false;
    const struct db_operand *span = &search->db->content[next->record].span;
    return !span->is_variable && span->constant == DB_UNBOUNDED;
}

bool run_content(struct search *search, const struct db_step *step, int64_t cursor)
{
    const struct db_content *content = &search->db->content[step->record];
    const struct buffer *buffer = &search->buffer;
    int64_t length = content->pattern.count;
    int64_t from =
        (step->relative ? cursor : 0) + as_distance(search_value(search, &content->start));
    int64_t to = from + as_length(search_value(search, &content->span));
    from = RTE_MAX(from, buffer->first);
    if (content->ends_with)
        from = RTE_MAX(from, buffer->end - length);
    const struct whereabouts *known = search->whereabouts;
    if (known && step == search->steps + known->step) {
        uint32_t end = buffer->origin + buffer->end;
        from = RTE_MAX(from, buffer->end + (int32_t)(known->first - end));
        to = RTE_MIN(to, buffer->end + (int32_t)(known->last - end) + length);
    }

    const struct hunt hunt = {
        .step = step,
        .cursor = cursor,
        .first_start = from,
        .last_start = RTE_MIN(to, buffer->end) - length,
        .key_length = length,
        .is_open_ended = to > buffer->end,
        .first_is_best = !step->cursor_is_read || next_has_no_limit(search, step),
        .find = find,
    };
    search->met_end |= content->ends_with || (hunt.is_open_ended && hunt.last_start < from);
    if (hunt.last_start < from)
        return step->negated && search_rest(search, step, cursor);
    return search_hunt(search, &hunt);
}
