#include "host_fullmatch/history.h"

#include <rte_common.h>
#include <stdlib.h>
#include <string.h>

#include "host_fullmatch/prefetch.h"
#include "host_fullmatch/suspect.h"

#define WAYS 8
#define SET_BYTES (WAYS * (sizeof(struct tag) + WEIR_WINDOW_BYTES))

struct tag {
    uint64_t last_use; /* 0 while the entry is empty. */
    uint64_t lap;
    uint32_t flow;
    uint32_t serial;
    uint32_t to;
    uint16_t length;
    uint16_t direction;
};

struct history {
    uint64_t uses;
    uint32_t set_bits;
    uint8_t (*bytes)[WEIR_WINDOW_BYTES]; /* Behind the tags. */
    struct tag tags[];
};

struct history *history_open(size_t bytes)
{
    uint32_t set_bits = rte_fls_u64(bytes / SET_BYTES) - 1;
    struct history *history = calloc(1, sizeof *history + (SET_BYTES << set_bits));
    if (history) {
        history->set_bits = set_bits;
        history->bytes = (void *)(history->tags + ((size_t)WAYS << set_bits));
    }
    return history;
}

void history_close(struct history *history)
{
    free(history);
}

static bool is_of_direction(const struct tag *tag, const struct weir_host *header)
{
    return tag->flow == header->flow && tag->direction == direction_of(header);
}

/* Differs where a stream has come round to the same positions. The NIC moves a start that is far
 * behind, to a new place each time. A near one is left out, since a held part has its own. */
static uint64_t lap_of(const struct weir_host *header)
{
    return header->window_to - header->stream_start > INT32_MAX ? header->stream_start + UINT64_C(1)
                                                                : 0;
}

static uint32_t first_way(const struct history *history, const struct weir_host *header)
{
    return direction_hash(header, history->set_bits) * WAYS;
}

void history_prefetch(const struct history *history, const struct weir_host *header)
{
    prefetch_bytes(history->tags + first_way(history, header), WAYS * sizeof(struct tag));
}

/* The entry of the header's handle and direction, or else the one that should give way to it. */
static uint32_t entry_for(const struct history *history, const struct weir_host *header)
{
    uint32_t first = first_way(history, header);
    uint32_t oldest = first;
    for (uint32_t entry = first; entry < first + WAYS; entry++) {
        if (is_of_direction(&history->tags[entry], header))
            return entry;
        if (history->tags[entry].last_use < history->tags[oldest].last_use)
            oldest = entry;
    }
    return oldest;
}

uint32_t history_find(const struct history *history, const struct weir_host *header,
                      const uint8_t **bytes)
{
    uint32_t entry = entry_for(history, header);
    const struct tag *tag = &history->tags[entry];
    uint32_t length = tag->to - header->window_from;
    if (!is_of_direction(tag, header) || tag->serial != header->flow_serial ||
        tag->lap != lap_of(header) || length > tag->length)
        length = 0;
    *bytes = history->bytes[entry] + tag->length - length;
    return length;
}

void history_keep(struct history *history, const struct weir_host *header, const uint8_t *bytes,
                  uint32_t length)
{
    uint32_t entry = entry_for(history, header);
    uint32_t kept = RTE_MIN(length, WEIR_WINDOW_BYTES);
    history->tags[entry] = (struct tag){
        .last_use = ++history->uses,
        .lap = lap_of(header),
        .flow = header->flow,
        .serial = header->flow_serial,
        .to = header->window_to,
        .length = kept,
        .direction = direction_of(header),
    };
    memcpy(history->bytes[entry], bytes + length - kept, kept);
}
