/* content, with nocase, offset, depth, distance, within, startswith and endswith. */
#include <rte_byteorder.h>
#include <rte_common.h>
#include <string.h>

#include "host_fullmatch/keywords/payload.h"

#define BYTES_FOR_A_STEP 128

typedef uint8_t byte_vector __attribute__((vector_size(16)));

struct pattern {
    const uint8_t *bytes;
    size_t length;
    bool nocase;
};

/* The bit in which a byte of the text may differ from this byte of the pattern. */
static uint8_t case_bit(const struct pattern *pattern, size_t i)
{
    return pattern->nocase && (uint8_t)(pattern->bytes[i] - 'a') < 26 ? 0x20 : 0;
}

static bool is_at(const struct pattern *pattern, const uint8_t *text)
{
    for (size_t i = 0; i < pattern->length; i++)
        if ((text[i] | case_bit(pattern, i)) != pattern->bytes[i])
            return false;
    return true;
}

/* 0xff in each lane where a match from there would find byte `i` of the pattern. */
static byte_vector agrees(const struct pattern *pattern, size_t i, const uint8_t *text)
{
    byte_vector bytes;
    memcpy(&bytes, text + i, sizeof bytes);
    return (byte_vector)((bytes | case_bit(pattern, i)) == pattern->bytes[i]);
}

/* The first of `starts` positions where the pattern lies, or `starts`. Two bytes of the pattern
 * sift a vector of positions at a time. */
static size_t first_match(const struct pattern *pattern, const uint8_t *text, size_t starts)
{
    size_t at = 0;
    for (; at + sizeof(byte_vector) <= starts; at += sizeof(byte_vector)) {
        byte_vector likely =
            agrees(pattern, 0, text + at) & agrees(pattern, pattern->length - 1, text + at);
        uint64_t halves[2];
        memcpy(halves, &likely, sizeof halves);
        if (!(halves[0] | halves[1]))
            continue;
        for (size_t half = 0; half < 2; half++) {
            uint64_t lanes = rte_le_to_cpu_64(halves[half]) & UINT64_C(0x0101010101010101);
            for (; lanes; lanes &= lanes - 1) {
                size_t start = at + 8 * half + __builtin_ctzll(lanes) / 8;
                if (is_at(pattern, text + start))
                    return start;
            }
        }
    }
    while (at < starts && !is_at(pattern, text + at))
        at++;
    return at;
}

static bool find(struct search *search, const struct hunt *hunt, int64_t first, int64_t last,
                 struct occurrence *found)
{
    const struct db_content *content = &search->db->content[hunt->step->record];
    const struct pattern pattern = {search->db->byte + content->pattern.first,
                                    content->pattern.count, content->nocase};
    int64_t skipped = first_match(&pattern, search_bytes(search, first), last - first + 1);
    search->budget -= skipped / BYTES_FOR_A_STEP;
    *found = (struct occurrence){first + skipped, first + skipped + content->pattern.count};
    return found->start <= last;
}

bool run_content(struct search *search, const struct db_step *step, int64_t cursor)
{
    const struct db_content *content = &search->db->content[step->record];
    const struct buffer *buffer = &search->buffer;
    int64_t length = content->pattern.count;
    int64_t from =
        (step->relative ? cursor : 0) + as_distance(search_value(search, &content->start));
    int64_t to = RTE_MIN(buffer->end, from + as_length(search_value(search, &content->span)));
    from = RTE_MAX(from, buffer->first);
    if (content->ends_with)
        from = RTE_MAX(from, buffer->end - length);

    if (to - from < length)
        return step->negated && search_rest(search, step, cursor);
    const struct hunt hunt = {
        .step = step,
        .cursor = cursor,
        .first_start = from,
        .last_start = to - length,
        .key_length = length,
        .find = find,
    };
    return search_hunt(search, &hunt);
}
