#include "host_fullmatch/scanners.h"

#include <rte_common.h>

#include "host_fullmatch/pattern.h"

/* A search for one literal runs about this many times as fast as a Bloom filter, once it has begun.
 */
#define MOST_SOUGHT_LITERALS 12
#define POSITIONS_FOR_A_SEARCH 32

/* From the nearest origin that is not after it. Beyond any reach if there is none. */
static uint32_t distance_of(const struct scan *scan, uint32_t position)
{
    uint64_t distance = ANY_REACH;
    for (uint32_t i = 0; i < scan->origin_count; i++)
        distance = RTE_MIN(distance, (uint64_t)(position - scan->origins[i]));
    return distance;
}

static bool is_in_place(const struct db_literal *literal, const struct scan *scan, uint32_t start)
{
    if ((uint64_t)start + literal->text.count > scan->length ||
        (literal->tail != DB_ANYWHERE &&
         literal->tail != scan->length - start - literal->text.count))
        return false;
    if (literal->last_start == DB_ANYWHERE)
        return true;
    for (uint32_t i = 0; i < scan->origin_count; i++) {
        int64_t position = start - scan->origins[i];
        if (literal->first_start <= position && position <= literal->last_start)
            return true;
    }
    return false;
}

static struct pattern pattern_of(const struct db_image *db, const struct db_literal *literal)
{
    return (struct pattern){db->byte + literal->text.first, literal->text.count, literal->nocase};
}

static bool is_wanted(const struct db_image *db, const struct db_literal *literal,
                      const struct scan *scan)
{
    const struct db_rule_ref *first = &db->rule_ref[literal->rules.first];
    /* A rule has one literal, so if a rule of this one is there, all are. */
    return literal->least_size <= scan->length && scan->length <= literal->most_size &&
           (literal->rules.count > 1 || ref_fits(first, scan->traits)) &&
           !rule_set_has(scan->found, first->rule);
}

static void confirm(const struct db_image *db, const struct db_literal *literal,
                    const struct scan *scan, uint32_t start)
{
    const struct pattern pattern = pattern_of(db, literal);
    if (is_in_place(literal, scan, start) && is_wanted(db, literal, scan) &&
        pattern_is_at(&pattern, scan->bytes + start))
        rule_set_add(scan->found, db, literal->rules, scan->traits);
}

static void seek(const struct db_image *db, const struct db_literal *literal,
                 const struct scan *scan)
{
    const struct pattern pattern = pattern_of(db, literal);
    if (pattern.length > scan->length || !is_wanted(db, literal, scan))
        return;
    size_t starts = scan->length - pattern.length + 1;
    for (size_t at = 0; (at += pattern_find(&pattern, scan->bytes + at, starts - at)) < starts;
         at++) {
        if (is_in_place(literal, scan, at)) {
            rule_set_add(scan->found, db, literal->rules, scan->traits);
            return;
        }
    }
}

static bool has_keys(const struct entry *entry, const struct scan *scan, uint32_t position,
                     uint32_t key)
{
    uint32_t check_at = position - entry->key_at + entry->check_at;
    /* The key's last byte may lie beyond the literal. */
    return (entry->key ^ key) << 8 == 0 && position >= entry->key_at &&
           (uint64_t)check_at + KEY_BYTES <= scan->length &&
           key_at(scan->bytes + check_at) == entry->check;
}

static void look_up(const struct db_image *db, const struct shelf *shelf, const struct scan *scan,
                    uint32_t position, uint32_t key)
{
    const uint32_t *starts = shelf->starts + shelf_bucket(shelf, key);
    uint32_t distance = distance_of(scan, position);
    for (const struct entry *entry = shelf->entries + starts[0], *end = shelf->entries + starts[1];
         entry < end && entry->reach >= distance; entry++)
        if (entry->check_at == NO_CHECK ? !((entry->key ^ key) & entry->check)
                                        : has_keys(entry, scan, position, key))
            confirm(db, &db->literal[entry->literal], scan, position - entry->key_at);
}

/* Finds the literals whose keys begin in [from, end). */
static void sift(const struct db_image *db, const struct shelf *shelf, const struct scan *scan,
                 int64_t from, int64_t end)
{
    uint8_t last_bytes[MOST_SIFTED_BYTES + SIFTED_EXCESS];
    const int64_t stride = shelf->bloom.stride;
    for (; from < end; from += SIFTED_POSITIONS * stride) {
        int64_t span = RTE_MIN(end - from, SIFTED_POSITIONS * stride);
        const uint8_t *bytes = scan->bytes + from;
        if (scan->length - from < span + SIFTED_EXCESS) {
            bytes = memcpy(last_bytes, bytes, scan->length - from);
            memset(last_bytes + (scan->length - from), 0, SIFTED_EXCESS);
        }
        uint64_t hits = bloom_sift(&shelf->bloom, bytes, stride == 1 ? span : (span + 1) / 2);
        for (uint64_t rest = hits; rest; rest &= rest - 1) {
            uint32_t key = key_at(bytes + __builtin_ctzll(rest) * stride);
            __builtin_prefetch(shelf->entries + shelf->starts[shelf_bucket(shelf, key)]);
        }
        for (; hits; hits &= hits - 1) {
            int64_t at = __builtin_ctzll(hits) * stride;
            look_up(db, shelf, scan, from + at, key_at(bytes + at));
        }
    }
}

static void scan_shelf(const struct db_image *db, const struct shelf *shelf,
                       const struct scan *scan)
{
    int64_t end = (int64_t)scan->length - shelf->bloom.width + 1;
    if (shelf->reach != ANY_REACH && (int64_t)shelf->reach * scan->origin_count <= end) {
        for (const int64_t *origin = scan->origins; origin < scan->origins + scan->origin_count;
             origin++)
            sift(db, shelf, scan, RTE_MAX(*origin, 0), RTE_MIN(*origin + shelf->reach + 1, end));
    } else if (shelf->count <= MOST_SOUGHT_LITERALS &&
               end >= (int64_t)shelf->count * POSITIONS_FOR_A_SEARCH) {
        for (uint32_t i = 0; i < shelf->count; i++)
            if (shelf->entries[i].key_at % shelf->bloom.stride == 0)
                seek(db, &db->literal[shelf->entries[i].literal], scan);
    } else {
        sift(db, shelf, scan, 0, end);
    }
}

void scanners_scan(const struct lexicon *lexicon, uint32_t scanner, const struct scan *scan)
{
    const struct volume *volume = &lexicon->volumes[scanner];
    for (uint32_t i = 0; i < volume->shelf_count; i++)
        scan_shelf(lexicon->db, &volume->shelves[i], scan);
}
