#include "host_fullmatch/scanners.h"

#include <rte_common.h>

/* A buffer up to this size is copied whole, so that each filter runs once. */
#define LONGEST_COPY 256u

#define MOST_SIGHTINGS 64u

/* An entry whose key may begin anywhere in [first, last], all of which have the same bytes around.
 */
struct sighting {
    const struct entry *entry;
    uint32_t first;
    uint32_t last;
};

/* The filters read beyond the bytes, so the last of them are read from a copy. */
struct reading {
    const struct db_image *db;
    const struct scan *scan;
    uint32_t copied_from;
    uint32_t sighting_count;
    uint8_t copy[GLIMPSED_BEFORE + LONGEST_COPY + SIFTED_EXCESS];
    struct sighting sightings[MOST_SIGHTINGS];
};

static const uint8_t *bytes_at(const struct reading *reading, uint32_t position)
{
    return position < reading->copied_from
               ? reading->scan->bytes + position
               : reading->copy + GLIMPSED_BEFORE + (position - reading->copied_from);
}

static uint64_t word_at(const uint8_t *bytes)
{
    uint64_t word;
    memcpy(&word, bytes, sizeof word);
    return word;
}

/* From the nearest origin that is not after it. Beyond any reach if there is none. */
static uint32_t distance_of(const struct scan *scan, uint32_t position)
{
    uint64_t distance = ANY_REACH;
    for (uint32_t i = 0; i < scan->origin_count; i++)
        distance = RTE_MIN(distance, (uint64_t)(position - scan->origins[i]));
    return distance;
}

/* Whether it may start somewhere in [first, last]. */
static bool is_in_place(const struct db_literal *literal, const struct scan *scan, int64_t first,
                        int64_t last)
{
    int64_t latest = (int64_t)scan->length - literal->text.count;
    if (literal->tail != DB_ANYWHERE) {
        latest -= literal->tail;
        first = RTE_MAX(first, latest);
    }
    last = RTE_MIN(last, latest);
    if (first > last || literal->last_start == DB_ANYWHERE)
        return first <= last;
    for (uint32_t i = 0; i < scan->origin_count; i++)
        if (literal->first_start <= last - scan->origins[i] &&
            first - scan->origins[i] <= literal->last_start)
            return true;
    return false;
}

static bool may_fit(const struct entry *entry, const struct scan *scan)
{
    const struct db_rule_ref any = {0, entry->services, entry->low_port, entry->high_port};
    return RTE_MIN(scan->length, (uint32_t)ANY_SIZE) <= entry->most_size &&
           ref_fits(&any, scan->traits);
}

static uint32_t earlier(uint32_t position, uint32_t other)
{
    return (int32_t)(other - position) < 0 ? other : position;
}

/* False if there is no room for it. */
static bool note(struct finds *finds, struct find new)
{
    for (struct find *find = finds->all; find < finds->all + finds->count; find++) {
        if (find->rules.first == new.rules.first) {
            find->first = earlier(find->first, new.first);
            find->fresh = earlier(find->fresh, new.first);
            find->last = earlier(find->last, new.last) == new.last ? find->last : new.last;
            return true;
        }
    }
    if (finds->count == MOST_FINDS) {
        finds->overflowed = true;
        return false;
    }
    finds->all[finds->count++] = new;
    return true;
}

/* If it is `sought_further`, its later occurrences will be sighted too. */
static bool confirm(const struct db_image *db, const struct scan *scan, struct sighting sighting,
                    bool sought_further)
{
    const struct db_literal *literal = &db->literal[sighting.entry->literal];
    uint32_t first = sighting.first - sighting.entry->key_at;
    uint32_t last = sighting.last - sighting.entry->key_at;
    const struct pattern pattern = literal_pattern(db, literal);
    if (!is_in_place(literal, scan, first, last) || scan->length < literal->least_size ||
        scan->length > literal->most_size ||
        (pattern.length > CHECKED_BYTES && !pattern_is_at(&pattern, scan->bytes + first)))
        return false;
    const struct find find = {
        .rules = literal->rules,
        .first = scan->position + first,
        .last = scan->position + (sought_further ? last : scan->length - pattern.length),
        .fresh = scan->position + first,
    };
    if (scan->finds && note(scan->finds, find))
        return true;
    /* A rule has one literal, so if a rule of this one is there, all are. */
    if (!rule_set_has(scan->found, db->rule_ref[literal->rules.first].rule))
        rule_set_add(scan->found, db, literal->rules, scan->traits);
    return true;
}

/* Whether the key's surroundings are the literal's, as far as the entry knows them. */
static bool is_checked(const struct reading *reading, const struct entry *entry, uint32_t key)
{
    uint32_t start = key - entry->key_at;
    return key >= entry->key_at &&
           !((word_at(bytes_at(reading, start + entry->check_at)) ^ entry->check) & entry->mask);
}

/* Each step asks for what the next will read, so that the cache misses of all overlap. */
static void follow_sightings(struct reading *reading)
{
    const struct db_image *db = reading->db;
    struct sighting *sightings = reading->sightings;
    uint32_t count = 0;
    for (uint32_t i = 0; i < reading->sighting_count; i++) {
        const struct sighting it = sightings[i];
        if (is_checked(reading, it.entry, it.first) && may_fit(it.entry, reading->scan) &&
            (it.first < it.last || it.entry->reach >= distance_of(reading->scan, it.first))) {
            PREFETCH(&db->literal[it.entry->literal]);
            sightings[count++] = it;
        }
    }
    for (uint32_t i = 0; i < count; i++) {
        const struct db_literal *literal = &db->literal[sightings[i].entry->literal];
        __builtin_prefetch(db->byte + literal->text.first);
        __builtin_prefetch(db->rule_ref + literal->rules.first);
    }
    for (uint32_t i = 0; i < count; i++)
        confirm(db, reading->scan, sightings[i], true);
    reading->sighting_count = 0;
}

static inline void look_up(struct reading *reading, const struct shelf *shelf, uint32_t bucket,
                           uint64_t seen, uint32_t first, uint32_t last)
{
    uint32_t at = shelf->starts[bucket], end = shelf->starts[bucket + 1];
    do {
        uint32_t in_bucket = (1u << RTE_MIN(end - at, GLIMPSES_AT_ONCE)) - 1;
        for (uint32_t bits = glimpses_match(shelf->glimpses + at, seen) & in_bucket; bits;
             bits &= bits - 1) {
            const struct entry *entry = shelf->entries + at + __builtin_ctz(bits);
            __builtin_prefetch(entry);
            reading->sightings[reading->sighting_count++] = (struct sighting){entry, first, last};
            if (reading->sighting_count == MOST_SIGHTINGS)
                follow_sightings(reading);
        }
        at += GLIMPSES_AT_ONCE;
    } while (at < end &&
             (first < last || shelf->entries[at].reach >= distance_of(reading->scan, first)));
}

/* Deep in a run of one byte, each position is like the next. Returns the last of those. */
static inline uint32_t last_alike(const struct scan *scan, uint32_t position, uint64_t seen)
{
    if (seen != (uint8_t)seen * EACH_BYTE || position < DB_LONGEST_LITERAL ||
        scan->length - position < 2 * DB_LONGEST_LITERAL)
        return position;
    const uint64_t run = scan->bytes[position] * EACH_BYTE;
    uint32_t end = position - DB_LONGEST_LITERAL;
    while (scan->length - end >= sizeof run && word_at(scan->bytes + end) == run)
        end += sizeof run;
    return end > position + DB_LONGEST_LITERAL ? end - DB_LONGEST_LITERAL : position;
}

/* How many positions one call of a filter can take. */
static uint32_t span_from(const struct reading *reading, int64_t from, int64_t end)
{
    int64_t to = from < reading->copied_from ? RTE_MIN(end, reading->copied_from) : end;
    return RTE_MIN(to - from, SIFTED_BYTES);
}

static void sift_for_many(struct reading *reading, const struct shelf *shelf, int64_t from,
                          int64_t end)
{
    uint16_t hits[SIFTED_BYTES];
    for (uint32_t span, unseen = 0; from < end; from = RTE_MAX(from + span, unseen)) {
        const uint8_t *bytes = bytes_at(reading, from);
        span = span_from(reading, from, end);
        uint32_t count = bloom_sift(&shelf->bloom, bytes, span, hits);
        uint32_t buckets[SIFTED_BYTES];
        for (uint32_t i = 0; i < count; i++) {
            buckets[i] = shelf_bucket(shelf, bytes + hits[i]);
            __builtin_prefetch(shelf->glimpses + shelf->starts[buckets[i]]);
        }
        for (uint32_t i = 0; i < count; i++) {
            uint32_t first = from + hits[i];
            if (first >= unseen) {
                uint64_t seen = glimpse_at(bytes + hits[i], first);
                unseen = last_alike(reading->scan, first, seen) + 1;
                look_up(reading, shelf, buckets[i], seen, first, unseen - 1);
            }
        }
    }
}

/* Returns a bit for each of the `sought` entries that is still to be looked for. */
static uint32_t try_few(const struct reading *reading, const struct shelf *shelf, uint32_t sought,
                        uint64_t seen, uint32_t first, uint32_t last)
{
    uint32_t matches = 0;
    for (uint32_t at = 0; at < shelf->count; at += GLIMPSES_AT_ONCE)
        matches |= glimpses_match(shelf->glimpses + at, seen) << at;
    for (uint32_t rest = sought & matches; rest; rest &= rest - 1) {
        const struct entry *entry = &shelf->entries[__builtin_ctz(rest)];
        bool fits = may_fit(entry, reading->scan);
        bool is_found =
            fits && is_checked(reading, entry, first) &&
            confirm(reading->db, reading->scan, (struct sighting){entry, first, last}, false);
        if (is_found || !fits)
            sought &= ~(rest & -rest);
    }
    return sought;
}

static void sift_for_few(const struct reading *reading, const struct shelf *shelf, int64_t from,
                         int64_t end)
{
    uint16_t hits[SIFTED_BYTES];
    uint32_t sought = (1u << shelf->count) - 1;
    /* In a short buffer, the hits of those that cannot fit cost less than this. */
    for (uint32_t i = 0; end - from > LONGEST_COPY && i < shelf->count; i++)
        sought ^= (uint32_t)!may_fit(&shelf->entries[i], reading->scan) << i;
    for (uint32_t span, unseen = 0; sought && from < end; from = RTE_MAX(from + span, unseen)) {
        const uint32_t before = sought;
        span = span_from(reading, from, end);
        uint32_t count =
            nibbles_sift(shelf->nibbles, sought | sought >> 8, bytes_at(reading, from), span, hits);
        for (uint32_t i = 0; i < count; i++) {
            uint32_t first = from + hits[i];
            if (first < unseen)
                continue;
            /* The rest may well be hits of a literal that is no longer sought. */
            if (sought != before) {
                span = hits[i];
                break;
            }
            uint64_t seen = glimpse_at(bytes_at(reading, first), first);
            unseen = last_alike(reading->scan, first, seen) + 1;
            sought = try_few(reading, shelf, sought, seen, first, unseen - 1);
        }
    }
}

/* Finds the literals whose keys begin in [from, end). */
static void sift(struct reading *reading, const struct shelf *shelf, int64_t from, int64_t end)
{
    if (shelf->nibbles)
        sift_for_few(reading, shelf, from, end);
    else
        sift_for_many(reading, shelf, from, end);
}

static void scan_shelf(struct reading *reading, const struct shelf *shelf)
{
    const struct scan *scan = reading->scan;
    int64_t end = scan->length;
    if (shelf->reach == ANY_REACH || (int64_t)shelf->reach * scan->origin_count > end) {
        sift(reading, shelf, 0, end);
        return;
    }
    for (uint32_t i = 0; i < scan->origin_count; i++)
        sift(reading, shelf, RTE_MAX(scan->origins[i], 0),
             RTE_MIN(scan->origins[i] + shelf->reach + 1, end));
}

void scanners_scan(const struct lexicon *lexicon, uint32_t scanner, const struct scan *scan)
{
    const struct volume *volume = &lexicon->volumes[scanner];
    if (scan->length == 0)
        return;
    uint32_t copied = scan->length <= LONGEST_COPY ? scan->length : SIFTED_EXCESS;
    struct reading reading;
    reading.db = lexicon->db;
    reading.scan = scan;
    reading.copied_from = scan->length - copied;
    reading.sighting_count = 0;
    uint32_t before = reading.copied_from ? GLIMPSED_BEFORE : 0;
    uint8_t *copy = reading.copy + GLIMPSED_BEFORE;
    memcpy(copy - before, scan->bytes + reading.copied_from - before, before + copied);
    memset(copy + copied, 0, SIFTED_EXCESS);
    for (uint32_t i = 0; i < volume->shelf_count; i++)
        scan_shelf(&reading, &volume->shelves[i]);
    follow_sightings(&reading);
}
