#include "targets/dpdk/p4/meters.h"

#include <sched.h>
#include <stdlib.h>
#include <string.h>

#include "targets/dpdk/p4/bytes.h"

#define BILLION UINT64_C(1000000000)

enum {
    SPINS_BEFORE_YIELD = 1024
};

/* The position of the first span that ends after `index`. */
static size_t position_of(const struct p4_meter_spans *spans, uint32_t index)
{
    size_t low = 0;

    for (size_t end = spans->count; low < end;) {
        size_t middle = (low + end) / 2;

        if (spans->items[middle].end <= index)
            low = middle + 1;
        else
            end = middle;
    }
    return low;
}

const struct p4_meter_span *p4_meter_span_of(const struct p4_meter_spans *spans, uint32_t index)
{
    size_t at = position_of(spans, index);

    return at < spans->count && spans->items[at].first <= index ? &spans->items[at] : NULL;
}

/* A new span that splits an old one adds two. */
static bool make_room(struct p4_meter_spans *spans, size_t count)
{
    if (count + 2 <= spans->capacity)
        return true;

    struct p4_meter_span *items = reallocarray(spans->items, 2 * count + 2, sizeof *items);

    if (!items)
        return false;
    spans->items = items;
    spans->capacity = 2 * count + 2;
    return true;
}

bool p4_meter_spans_copy(struct p4_meter_spans *copy, const struct p4_meter_spans *spans)
{
    *copy = (struct p4_meter_spans){0};
    if (!make_room(copy, spans->count))
        return false;
    for (; copy->count < spans->count; copy->count++)
        copy->items[copy->count] = spans->items[copy->count];
    return true;
}

bool p4_meter_spans_set(struct p4_meter_spans *spans, const struct p4_meter_span *span)
{
    if (span->first == span->end)
        return true;
    if (!make_room(spans, spans->count))
        return false;

    struct p4_meter_span *items = spans->items;
    struct p4_meter_span pieces[3];
    size_t piece_count = 0;
    size_t first = position_of(spans, span->first);
    size_t end = first;

    while (end < spans->count && items[end].first < span->end)
        end++;
    if (first < end && items[first].first < span->first) {
        pieces[piece_count] = items[first];
        pieces[piece_count++].end = span->first;
    }
    if (span->version != 0)
        pieces[piece_count++] = *span;
    if (first < end && items[end - 1].end > span->end) {
        pieces[piece_count] = items[end - 1];
        pieces[piece_count++].first = span->end;
    }
    memmove(&items[first + piece_count], &items[end], (spans->count - end) * sizeof *items);
    memcpy(&items[first], pieces, piece_count * sizeof *items);
    spans->count = spans->count - (end - first) + piece_count;
    return true;
}

static uint64_t full(const struct p4_bucket *bucket)
{
    return bucket->burst < UINT64_MAX / BILLION ? bucket->burst * BILLION : UINT64_MAX;
}

static uint64_t refilled(const struct p4_bucket *bucket, uint64_t tokens, uint64_t elapsed)
{
    p4_uint128 sum = (p4_uint128)bucket->rate * elapsed + tokens;

    return sum < full(bucket) ? (uint64_t)sum : full(bucket);
}

static bool take(uint64_t *tokens, uint32_t amount)
{
    bool has_enough = *tokens >= amount * BILLION;

    if (has_enough)
        *tokens -= amount * BILLION;
    return has_enough;
}

static enum p4_colour mark(const struct p4_meter_span *span, struct p4_meter_cell *cell,
                           uint32_t amount, uint64_t nanoseconds)
{
    if (cell->version < span->version) {
        cell->version = span->version;
        cell->nanoseconds = nanoseconds;
        cell->committed_tokens = full(&span->committed);
        cell->peak_tokens = full(&span->peak);
    }
    /* Another worker may have come by with a later time. */
    if (nanoseconds > cell->nanoseconds) {
        uint64_t elapsed = nanoseconds - cell->nanoseconds;

        cell->nanoseconds = nanoseconds;
        cell->committed_tokens = refilled(&span->committed, cell->committed_tokens, elapsed);
        cell->peak_tokens = refilled(&span->peak, cell->peak_tokens, elapsed);
    }
    if (!take(&cell->peak_tokens, amount))
        return P4_RED;
    return take(&cell->committed_tokens, amount) ? P4_GREEN : P4_YELLOW;
}

enum p4_colour p4_meter_execute(const struct p4_meter_spans *spans, struct p4_meter_cell *cells,
                                uint32_t index, uint32_t amount, uint64_t nanoseconds)
{
    const struct p4_meter_span *span = p4_meter_span_of(spans, index);
    struct p4_meter_cell *cell = &cells[index];

    if (!span)
        return P4_GREEN;
    for (unsigned spins = 1;
         atomic_flag_test_and_set_explicit(&cell->is_busy, memory_order_acquire); spins++)
        if (spins % SPINS_BEFORE_YIELD == 0)
            sched_yield();

    enum p4_colour colour = mark(span, cell, amount, nanoseconds);

    atomic_flag_clear_explicit(&cell->is_busy, memory_order_release);
    return colour;
}
