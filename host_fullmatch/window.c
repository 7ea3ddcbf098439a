#include "host_fullmatch/window.h"

#include <rte_common.h>
#include <stdlib.h>
#include <string.h>

#include "p4src/constants.h"
#include "p4src/dpi_codec.h"

struct assembly {
    uint32_t window_from;
    unsigned direction;
    uint32_t size;
    uint32_t gap_from;
    uint32_t gap_to;
    uint32_t missing_to;
    uint32_t fetch_size;
    uint32_t awaited;
    uint8_t *has_come; /* One flag for each fetch. */
    uint8_t bytes[];
};

static uint32_t bytes_from_frame(const struct suspect *suspect)
{
    const struct weir_host *header = &suspect->header;
    uint32_t new_bytes = header->window_to - header->new_from;
    bool holds_them = suspect_is(suspect, WEIR_FACT_PAYLOAD_IS_NEW) &&
                      !suspect_is(suspect, WEIR_FACT_PEER_STREAM) &&
                      header->payload_at + header->payload_length == header->window_to &&
                      new_bytes <= header->payload_length;
    return holds_them ? new_bytes : 0;
}

struct window_plan window_plan(const struct history *history, const struct suspect *suspect)
{
    struct window_plan plan = {.size = suspect->header.window_to - suspect->header.window_from};
    plan.gap_to = plan.size - bytes_from_frame(suspect);
    uint32_t kept = history_find(history, &suspect->header, &plan.history);
    plan.gap_from = RTE_MIN(kept, plan.gap_to);
    return plan;
}

static struct window after_gap(const struct window_plan *plan, const struct suspect *suspect)
{
    uint32_t length = plan->size - plan->gap_to;
    uint32_t payload_end = suspect->header.payload_offset + suspect->header.payload_length;
    return (struct window){suspect->frame + payload_end - length, length};
}

static void copy_around_gap(const struct window_plan *plan, const struct suspect *suspect,
                            uint8_t *bytes)
{
    struct window tail = after_gap(plan, suspect);
    memcpy(bytes, plan->history, plan->gap_from);
    memcpy(bytes + plan->gap_to, tail.bytes, tail.length);
}

struct window window_at_hand(const struct window_plan *plan, const struct suspect *suspect,
                             uint8_t room[LARGEST_LOCAL_WINDOW])
{
    if (plan->gap_to == 0 || plan->gap_from < plan->gap_to)
        return after_gap(plan, suspect);
    copy_around_gap(plan, suspect, room);
    return (struct window){room, plan->size};
}

static uint32_t fetch_count(uint32_t gap, uint32_t fetch_size)
{
    return (gap - 1) / fetch_size + 1;
}

static uint32_t fetch_length(const struct assembly *assembly, uint32_t offset)
{
    return RTE_MIN(assembly->fetch_size, assembly->gap_to - offset);
}

struct assembly *assembly_start(const struct window_plan *plan, const struct suspect *suspect,
                                const struct host_config *config, uint64_t *sent)
{
    uint32_t fetches = fetch_count(plan->gap_to - plan->gap_from, config->largest_body);
    struct assembly *assembly = malloc(sizeof *assembly + plan->size + fetches);
    if (!assembly)
        return NULL;
    *assembly = (struct assembly){
        .window_from = suspect->header.window_from,
        .direction = direction_of(&suspect->header),
        .size = plan->size,
        .gap_from = plan->gap_from,
        .gap_to = plan->gap_to,
        .fetch_size = config->largest_body,
        .awaited = fetches,
        .has_come = assembly->bytes + plan->size,
    };
    memset(assembly->has_come, false, fetches);
    copy_around_gap(plan, suspect, assembly->bytes);
    *sent += assembly_ask(assembly, suspect, config);
    return assembly;
}

uint32_t assembly_ask(const struct assembly *assembly, const struct suspect *suspect,
                      const struct host_config *config)
{
    struct weir_host fetch = suspect->header;
    fetch.kind = WEIR_KIND_FETCH;
    for (uint32_t i = 0, offset = assembly->gap_from, length; offset < assembly->gap_to;
         i++, offset += length) {
        uint8_t header[WEIR_HOST_BYTES];
        length = fetch_length(assembly, offset);
        if (assembly->has_come[i])
            continue;
        fetch.window_from = assembly->window_from + offset;
        fetch.window_to = fetch.window_from + length;
        weir_host_write(&fetch, header);
        config->send(config->link, header, NULL, length);
    }
    return assembly->awaited;
}

bool assembly_fill(struct assembly *assembly, const struct weir_host *reply, const uint8_t *body,
                   uint32_t length)
{
    uint32_t offset = reply->window_to - length - assembly->window_from;
    if (direction_of(reply) != assembly->direction || offset < assembly->gap_from ||
        offset >= assembly->gap_to || length != fetch_length(assembly, offset))
        return false;
    uint32_t fetch = (offset - assembly->gap_from) / assembly->fetch_size;
    if ((offset - assembly->gap_from) % assembly->fetch_size != 0 || assembly->has_come[fetch])
        return false;

    assembly->has_come[fetch] = true;
    assembly->awaited--;
    memcpy(assembly->bytes + offset, body, length);
    uint32_t filled = reply->window_to - reply->window_from;
    if (filled != length) {
        uint32_t missing_to = offset + length - (filled < length ? filled : 0);
        assembly->missing_to = RTE_MAX(assembly->missing_to, missing_to);
    }
    return true;
}

bool assembly_is_complete(const struct assembly *assembly)
{
    return assembly->awaited == 0;
}

struct window assembly_window(const struct assembly *assembly)
{
    uint32_t from = assembly->missing_to;
    for (uint32_t fetch = 0, end = assembly->gap_from; end < assembly->gap_to; fetch++) {
        end += fetch_length(assembly, end);
        if (!assembly->has_come[fetch])
            from = RTE_MAX(from, end);
    }
    return (struct window){assembly->bytes + from, assembly->size - from};
}
