#include "host_fullmatch/candidates.h"

static void add_rules(struct inspector *inspector, struct weir_span rules)
{
    rule_set_add(inspector->kit.candidates, inspector->db, rules,
                 inspector->now.suspect->header.service);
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
    else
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

bool candidates_find(struct inspector *inspector)
{
    const struct suspect *suspect = inspector->now.suspect;
    const struct weir_host *header = &suspect->header;
    const struct db_group *group =
        &inspector->db->group[2 * suspect_protocol(suspect) + direction_of(header)];
    add_rules(inspector, group->everywhere);
    add_endpoint(inspector, group, &suspect->source);
    add_endpoint(inspector, group, &suspect->destination);

    uint32_t views = suspect->views & ~WEIR_VIEW_PROTOCOL;
    if (views & WEIR_VIEW_STREAM) {
        struct window window = inspector->now.window;
        if (!scanners_scan(inspector->kit.scanners, group->scanner, header->service, window.bytes,
                           window.length))
            return false;
        if (views == WEIR_VIEW_STREAM || window_ends_with_payload(suspect, window))
            return true;
    }
    return scanners_scan(inspector->kit.scanners, group->scanner, header->service,
                         suspect->frame + header->payload_offset, header->payload_length);
}
