#include "host_fullmatch/buffers.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "host_fullmatch/keywords/headers.h"
#include "host_fullmatch/keywords/transforms.h"
#include "p4src/constants.h"

/* The transformed values of one source, end to end. Their memory is kept for the next selection. */
struct cache {
    uint64_t selection;
    uint32_t count;
    uint8_t *bytes;
    size_t bytes_size;
    size_t *ends;
    size_t ends_size;
};

struct buffers {
    const struct db_image *db;
    struct regexes *regexes;
    struct counters *counters;
    struct suspect *suspect;
    const struct parser *parser;
    struct transaction *transaction;
    unsigned direction;
    uint64_t selection;
    uint64_t asked_for; /* A bit for each WEIR_BUFFER_*, in this selection. */
    uint64_t absent;
    struct cache caches[];
};

struct buffers *buffers_open(const struct db_image *db, struct regexes *regexes,
                             struct counters *counters)
{
    struct buffers *buffers = calloc(1, sizeof *buffers + db->source_count * sizeof(struct cache));
    if (buffers) {
        buffers->db = db;
        buffers->regexes = regexes;
        buffers->counters = counters;
    }
    return buffers;
}

void buffers_close(struct buffers *buffers)
{
    for (uint32_t i = 0; buffers && i < buffers->db->source_count; i++) {
        free(buffers->caches[i].bytes);
        free(buffers->caches[i].ends);
    }
    free(buffers);
}

void buffers_select(struct buffers *buffers, struct suspect *suspect, const struct parser *parser,
                    struct transaction *transaction, unsigned direction)
{
    buffers->suspect = suspect;
    buffers->parser = parser;
    buffers->transaction = transaction;
    buffers->direction = direction;
    buffers->selection++;
    buffers->asked_for = buffers->absent = 0;
}

static bool get_plain(const struct buffers *buffers, uint32_t buffer, uint32_t index,
                      struct bytes *value)
{
    if (buffer_is_header(buffer))
        return header_bytes(buffers->suspect, buffer, value);
    if (!buffers->parser ||
        !buffers->parser->buffer(buffers->transaction, buffers->direction, buffer, index, value))
        return false;
    if (value->length == 0)
        value->data = (const uint8_t *)"";
    /* As in Suricata, an empty body is no body. */
    return value->length > 0 || !buffer_is_body(buffer);
}

bool buffers_lack_any(struct buffers *buffers, struct weir_span tests)
{
    static_assert(DB_BUFFERS <= 64, "each buffer has a bit");
    DB_EACH (test, buffers->db, buffer_test, tests) {
        const struct db_source *source = &buffers->db->source[test->source];
        uint64_t bit = UINT64_C(1) << source->buffer;
        struct bytes value;
        if (!(buffers->asked_for & bit) && !source->changes &&
            !get_plain(buffers, source->buffer, 0, &value))
            buffers->absent |= bit;
        buffers->asked_for |= bit;
        if (buffers->absent & bit)
            return true;
    }
    return false;
}

static bool make_room(struct cache *cache, size_t bytes)
{
    if (bytes > cache->bytes_size) {
        uint8_t *larger = realloc(cache->bytes, 2 * bytes);
        if (!larger)
            return false;
        cache->bytes = larger;
        cache->bytes_size = 2 * bytes;
    }
    if (cache->count == cache->ends_size) {
        size_t size = 2 * cache->ends_size + 1;
        size_t *larger = realloc(cache->ends, size * sizeof *larger);
        if (!larger)
            return false;
        cache->ends = larger;
        cache->ends_size = size;
    }
    return true;
}

static size_t start_of(const struct cache *cache, uint32_t index)
{
    return index > 0 ? cache->ends[index - 1] : 0;
}

static bool transform_next(struct buffers *buffers, const struct db_source *source,
                           struct cache *cache)
{
    struct bytes plain;
    if (!get_plain(buffers, source->buffer, cache->count, &plain))
        return false;
    size_t start = start_of(cache, cache->count);
    if (!make_room(cache, start + transforms_room(source->transforms, plain.length))) {
        buffers->counters->out_of_memory++;
        buffers->suspect->header.failed |= WEIR_FAILED_RESOURCES;
        return false;
    }
    uint8_t *bytes = memcpy(cache->bytes + start, plain.data, plain.length);
    uint64_t limits = buffers->counters->regex_limits;
    cache->ends[cache->count++] = start + transforms_apply(buffers->db, buffers->regexes,
                                                           source->transforms, bytes, plain.length);
    if (buffers->counters->regex_limits != limits)
        buffers->suspect->header.failed |= WEIR_FAILED_SEARCH_LIMIT;
    return true;
}

bool buffers_get(struct buffers *buffers, uint32_t source, uint32_t index, struct bytes *value)
{
    const struct db_source *record = &buffers->db->source[source];
    if (index > 0 && !record->repeats)
        return false;
    if (record->transforms.count == 0)
        return get_plain(buffers, record->buffer, index, value);

    struct cache *cache = &buffers->caches[source];
    if (cache->selection != buffers->selection) {
        cache->selection = buffers->selection;
        cache->count = 0;
    }
    if (index == cache->count && !transform_next(buffers, record, cache))
        return false;
    size_t start = start_of(cache, index);
    *value = (struct bytes){cache->bytes + start, cache->ends[index] - start};
    return true;
}
