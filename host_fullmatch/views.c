#include "host_fullmatch/views.h"

#include <rte_common.h>

static int64_t search_buffer(struct search *search, struct buffer buffer, struct findings *findings)
{
    if (buffer.first >= buffer.end)
        return 0;
    int64_t key = search_run(search, buffer);
    findings->searches++;
    findings->gave_up |= search->budget < 0;
    return key;
}

static void note_match(struct findings *findings, struct buffer buffer, int64_t key)
{
    /* A key that is the start which the rule counts from may lie before the buffer. */
    findings->matches[findings->match_count].from = buffer.origin + RTE_MIN(buffer.first, key - 1);
    findings->matches[findings->match_count++].to = buffer.origin + key;
}

/* Counts from the position `distance` bytes before the new bytes. */
static void search_window(struct search *search, const struct db_rule *rule,
                          const struct weir_host *header, struct window window, int64_t distance,
                          struct findings *findings)
{
    int64_t end = distance + (header->window_to - header->new_from);
    int64_t window_start = end - window.length;
    int64_t first = RTE_MAX(window_start, 0);
    struct buffer buffer = {window.bytes + (first - window_start), first, end,
                            header->new_from - (uint32_t)distance};
    int64_t key = search_buffer(search, buffer, findings);
    findings->is_open_ended |=
        rule->program.negates || (buffer.first < buffer.end && search->met_end);
    if (key == 0)
        return;
    if (search->wants_last_key && rule->program.negates && key <= distance) {
        /* A match that needs no new byte is there only because the negated bytes have left. */
        struct buffer old_bytes = buffer;
        old_bytes.end = distance;
        if (search_buffer(search, old_bytes, findings))
            return;
    }
    note_match(findings, buffer, key);
}

uint32_t views_anchors(const struct weir_host *header, uint32_t anchors[MOST_ANCHORS])
{
    const uint32_t all[MOST_ANCHORS] = {header->stream_start, header->turn_0, header->turn_1,
                                        header->turn_2, header->turn_3};
    uint32_t count = 0;
    for (size_t i = 0; i < MOST_ANCHORS; i++) {
        size_t first_equal = 0;
        while (all[first_equal] != all[i])
            first_equal++;
        if (first_equal == i)
            anchors[count++] = all[i];
    }
    return count;
}

static void search_from_anchors(struct search *search, const struct db_rule *rule,
                                const struct weir_host *header, struct window window,
                                struct findings *findings)
{
    uint32_t anchors[MOST_ANCHORS];
    for (uint32_t i = 0, count = views_anchors(header, anchors); i < count; i++)
        search_window(search, rule, header, window, header->new_from - anchors[i], findings);
}

/* True where the window, counted from the newest anchor, is the payload over again. */
static bool payload_is_a_turn(const struct suspect *suspect)
{
    const struct weir_host *header = &suspect->header;
    return suspect_is(suspect, WEIR_FACT_PAYLOAD_IS_NEW) &&
           header->payload_at == header->new_from && header->payload_at == header->turn_0 &&
           header->payload_at + header->payload_length == header->window_to;
}

static void search_views(struct search *search, const struct db_rule *rule,
                         const struct suspect *suspect, struct window window, uint32_t views,
                         struct findings *findings)
{
    const struct weir_host *header = &suspect->header;
    findings->searches = findings->match_count = 0;
    findings->gave_up = findings->is_open_ended = false;

    if (views & WEIR_VIEW_STREAM && window.length > 0) {
        if (rule->program.anchored) {
            search_from_anchors(search, rule, header, window, findings);
            if (payload_is_a_turn(suspect))
                return;
        } else {
            int64_t old_bytes = (int64_t)window.length - (header->window_to - header->new_from);
            search_window(search, rule, header, window, old_bytes, findings);
        }
    }
    if (views & ~WEIR_VIEW_STREAM && header->payload_length > 0) {
        struct buffer payload = {suspect->frame + header->payload_offset, 0, header->payload_length,
                                 header->payload_at};
        int64_t key = search_buffer(search, payload, findings);
        if (key)
            note_match(findings, payload, key);
    }
}

void views_search(struct search *search, const struct db_rule *rule, const struct suspect *suspect,
                  struct window window, const struct spent *spent,
                  const struct whereabouts *whereabouts, struct findings *findings)
{
    bool in_stream = matches_in_stream(rule, suspect);
    search_select(search, rule, in_stream ? spent : NULL, in_stream, whereabouts);
    search_views(search, rule, suspect, window, rule->views & suspect->views, findings);
}

void views_search_again(struct search *search, const struct db_rule *rule,
                        const struct suspect *suspect, struct window window,
                        struct findings *findings)
{
    search_select_program(search, &rule->program);
    search_views(search, rule, suspect, window, rule->views & suspect_raw_views(suspect), findings);
}
