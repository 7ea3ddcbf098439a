/*
 * Two-rate three-colour meters (RFC 2698). Rates belong to spans of cells, and a cell holds only
 * its tokens, so it takes no memory until a packet meets it.
 */
#ifndef WEIR_P4_METERS_H
#define WEIR_P4_METERS_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum p4_colour {
    P4_GREEN,
    P4_YELLOW,
    P4_RED,
};

struct p4_bucket {
    /* A second. */
    uint64_t rate;
    uint64_t burst;
};

struct p4_meter_span {
    uint32_t first;
    uint32_t end;
    /* When the rates were set. A cell that was last used under an earlier version starts full. */
    uint64_t version;
    struct p4_bucket committed;
    struct p4_bucket peak;
};

/* In order. A cell in no span is green. */
struct p4_meter_spans {
    struct p4_meter_span *items;
    size_t count;
    size_t capacity;
};

struct p4_meter_cell {
    atomic_flag is_busy;
    uint64_t version;
    uint64_t nanoseconds;
    /* In billionths, so that no part of a token is lost. */
    uint64_t committed_tokens;
    uint64_t peak_tokens;
};

/* NULL when the cell has no rates. */
const struct p4_meter_span *p4_meter_span_of(const struct p4_meter_spans *spans, uint32_t index);

/* These two return false when out of memory. */
bool p4_meter_spans_copy(struct p4_meter_spans *copy, const struct p4_meter_spans *spans);
/* A span whose version is 0 takes the rates of its cells away. */
bool p4_meter_spans_set(struct p4_meter_spans *spans, const struct p4_meter_span *span);

enum p4_colour p4_meter_execute(const struct p4_meter_spans *spans, struct p4_meter_cell *cells,
                                uint32_t index, uint32_t amount, uint64_t nanoseconds);

#endif
