#include "host_fullmatch/candidates.h"

#include "host_fullmatch/views.h"

/* A shorter window is scanned again in less time than its memory takes to fetch. */
#define LEAST_RECALLED_BYTES 512u

static void add_rules(struct inspector *inspector, struct weir_span rules)
{
    rule_set_add(inspector->kit.candidates, inspector->db, rules, &inspector->now.traits);
}

static void add_slice(struct inspector *inspector, struct weir_span span, uint32_t value)
{
    const struct db_slice *slice = inspector->db->slice + span.first;
    if (span.count == 0 || value < slice->start)
        return;
    for (uint32_t left = span.count; left > 1; left -= left / 2)
        slice += slice[left / 2].start <= value ? left / 2 : 0;
    add_rules(inspector, slice->rules);
}

static void add_endpoint(struct inspector *inspector, const struct db_group *group,
                         const struct endpoint *endpoint)
{
    const struct db_address_index *index = inspector->db->address_index;
    if (suspect_is(inspector->now.suspect, WEIR_FACT_IPV6))
        add_slice(inspector, index->by_v6, endpoint->upper >> 32);
    else if (networks_have(&inspector->bank->networks, (uint32_t)endpoint->lower))
        add_slice(inspector, index->by_v4, (uint32_t)endpoint->lower);
    add_slice(inspector, group->by_port, endpoint->port);
}

static bool window_ends_with_payload(const struct suspect *suspect, struct window window)
{
    const struct weir_host *header = &suspect->header;
    return suspect_is(suspect, WEIR_FACT_PAYLOAD_IS_NEW) &&
           header->payload_at == header->new_from &&
           header->payload_at + header->payload_length == header->window_to &&
           window.length >= header->payload_length;
}

static struct scan scan_of(const struct inspector *inspector, const uint8_t *bytes, uint32_t length,
                           const int64_t *origins, uint32_t origin_count)
{
    return (struct scan){
        .bytes = bytes,
        .length = length,
        .traits = &inspector->now.traits,
        .origins = origins,
        .origin_count = origin_count,
        .found = inspector->kit.candidates,
    };
}

/* Whether the recall has taken part. */
static bool scan_window(struct inspector *inspector, const struct db_group *group)
{
    const struct suspect *suspect = inspector->now.suspect;
    const struct weir_host *header = &suspect->header;
    struct window window = inspector->now.window;
    int64_t new_from = (int64_t)window.length - (header->window_to - header->new_from);
    uint32_t anchors[MOST_ANCHORS];
    int64_t origins[MOST_ANCHORS + 1];
    uint32_t count = views_anchors(header, anchors);
    for (uint32_t i = 0; i < count; i++)
        origins[i] = new_from - (header->new_from - anchors[i]);
    if (window_ends_with_payload(suspect, window))
        origins[count++] = window.length - header->payload_length;
    const struct scan scan = scan_of(inspector, window.bytes, window.length, origins, count);
    const struct lexicon *lexicon = inspector->bank->lexicon;
    if (window.length < LEAST_RECALLED_BYTES) {
        scanners_scan(lexicon, group->scanner, &scan);
        return false;
    }
    recall_scan(inspector->kit.recall, lexicon, group->scanner, suspect, &scan);
    return true;
}

struct recall *candidates_find(struct inspector *inspector)
{
    const struct suspect *suspect = inspector->now.suspect;
    const struct weir_host *header = &suspect->header;
    const struct db_group *group =
        &inspector->db->group[2 * suspect_protocol(suspect) + direction_of(header)];
    add_rules(inspector, group->everywhere);
    add_endpoint(inspector, group, &suspect->source);
    add_endpoint(inspector, group, &suspect->destination);

    uint32_t views = suspect->views & ~WEIR_VIEW_PROTOCOL;
    bool has_window = views & WEIR_VIEW_STREAM;
    bool window_has_all = has_window && (views == WEIR_VIEW_STREAM ||
                                         window_ends_with_payload(suspect, inspector->now.window));
    /* This comes first, since a scan takes a literal's rules for added if its first one is. */
    if (!window_has_all) {
        const int64_t origin = 0;
        const struct scan scan = scan_of(inspector, suspect->frame + header->payload_offset,
                                         header->payload_length, &origin, 1);
        scanners_scan(inspector->bank->lexicon, group->scanner, &scan);
    }
    return has_window && scan_window(inspector, group) && window_has_all ? inspector->kit.recall
                                                                         : NULL;
}
