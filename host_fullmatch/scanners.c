#include "host_fullmatch/scanners.h"

#include <rte_common.h>

#include "host_fullmatch/pattern.h"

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

static void confirm(const struct db_image *db, const struct db_literal *literal,
                    const struct scan *scan, uint32_t start)
{
    if (scan->length < literal->least_size || scan->length > literal->most_size ||
        !is_in_place(literal, scan, start))
        return;
    /* A rule has one literal, so this one has been found before. */
    if (rule_set_has(scan->found, db->rule_ref[literal->rules.first].rule))
        return;
    const struct pattern pattern = {db->byte + literal->text.first, literal->text.count,
                                    literal->nocase};
    if (pattern_is_at(&pattern, scan->bytes + start))
        rule_set_add(scan->found, db, literal->rules, scan->service);
}

static bool has_keys(const struct entry *entry, const struct scan *scan, uint32_t position,
                     uint32_t key)
{
    uint32_t check_at = position - entry->key_at + entry->check_at;
    return entry->key == key && position >= entry->key_at &&
           (uint64_t)check_at + KEY_BYTES <= scan->length &&
           key_at(scan->bytes + check_at) == entry->check;
}

static void look_up(const struct db_image *db, const struct shelf *shelf, const struct scan *scan,
                    uint32_t position, uint32_t key)
{
    const uint32_t *starts = shelf->starts + sieve_word(&shelf->sieve, key);
    uint32_t distance = distance_of(scan, position);
    uint32_t unsifted_bits = 32 - 8 * shelf->sieve.width;
    for (const struct entry *entry = shelf->entries + starts[0], *end = shelf->entries + starts[1];
         entry < end && entry->reach >= distance; entry++)
        if (entry->check_at == NO_CHECK ? (entry->key ^ key) << unsifted_bits == 0
                                        : has_keys(entry, scan, position, key))
            confirm(db, &db->literal[entry->literal], scan, position - entry->key_at);
}

/* The end of the positions at which a key of the shelf can begin. */
static int64_t end_of_reach(const struct shelf *shelf, const struct scan *scan)
{
    int64_t end = (int64_t)scan->length - shelf->sieve.width + 1;
    if (shelf->reach == ANY_REACH)
        return end;
    int64_t reached = 0;
    for (uint32_t i = 0; i < scan->origin_count; i++)
        reached = RTE_MAX(reached, scan->origins[i] + shelf->reach + 1);
    return RTE_MIN(end, reached);
}

static void scan_shelf(const struct db_image *db, const struct shelf *shelf,
                       const struct scan *scan)
{
    uint8_t last_bytes[SIFTED_BYTES];
    for (int64_t from = 0, end = end_of_reach(shelf, scan); from < end; from += SIFTED_POSITIONS) {
        const uint8_t *bytes = scan->bytes + from;
        if (scan->length - from < SIFTED_BYTES) {
            memset(last_bytes, 0, sizeof last_bytes);
            bytes = memcpy(last_bytes, bytes, scan->length - from);
        }
        uint64_t hits =
            sieve_sift(&shelf->sieve, bytes, RTE_MIN(end - from, (int64_t)SIFTED_POSITIONS));
        for (; hits; hits &= hits - 1) {
            uint32_t at = __builtin_ctzll(hits);
            look_up(db, shelf, scan, from + at, key_at(bytes + at));
        }
    }
}

void scanners_scan(const struct lexicon *lexicon, uint32_t scanner, const struct scan *scan)
{
    const struct volume *volume = &lexicon->volumes[scanner];
    for (uint32_t i = 0; i < volume->shelf_count; i++)
        scan_shelf(lexicon->db, &volume->shelves[i], scan);
}
