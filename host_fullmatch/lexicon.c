#include "host_fullmatch/lexicon.h"

#include <assert.h>
#include <rte_common.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "host_fullmatch/census.h"

#define LEAST_ORDER 6u
#define MOST_ORDER 20u
#define WORDS_FOR_A_LITERAL 3

/* A literal that ends with its key lets an eighth of its word's positions through. */
#define WORDS_FOR_A_SHORT_LITERAL 32

#define HUGE_PAGE ((size_t)2 << 20)

#define NEAR_BYTES 64
#define LONGEST_NEAR_LITERAL 8
#define SHORTEST_LONG_LITERAL 4

#define COST_OF_AN_UNCOUNTED_KEY 64u

static_assert(DB_SERVICES <= 16, "an entry has a bit for each service");

/* A literal, with room to read beyond it, and the cost of each four of its bytes. */
struct survey {
    uint32_t length;
    uint8_t text[DB_LONGEST_LITERAL + CHECKED_BYTES];
    uint32_t costs[DB_LONGEST_LITERAL];
};

/* While the shelf is filled, its `starts` count the entries of each bucket. */
static uint64_t cost_of(const struct shelf *shelf, const struct survey *survey, uint32_t at)
{
    uint32_t seen = shelf->nibbles ? NIBBLED_BYTES : shelf->bloom.width + BYTES_AFTER_A_KEY;
    uint32_t there = RTE_MIN(seen, survey->length - at);
    uint64_t least = there < COUNTED_BYTES ? COST_OF_AN_UNCOUNTED_KEY : UINT32_MAX;
    for (uint32_t i = 0; i + COUNTED_BYTES <= there; i++)
        least = RTE_MIN(least, survey->costs[at + i]);
    uint32_t rivals = shelf->nibbles ? 0 : shelf->starts[shelf_bucket(shelf, survey->text + at)];
    return least * (rivals + 1) << (seen - there);
}

/* Where the cheapest run of keys begins that is one stride long. */
static uint32_t choose_keys(const struct shelf *shelf, const struct survey *survey)
{
    uint32_t best = 0, stride = shelf->bloom.stride;
    uint32_t width = shelf->nibbles ? NIBBLED_BYTES : shelf->bloom.width;
    uint64_t least = UINT64_MAX, before = 0;
    for (uint32_t at = 0; at + width <= survey->length; at++) {
        uint64_t cost = cost_of(shelf, survey, at);
        if (at + 1 >= stride && before + cost < least) {
            least = before + cost;
            best = at + 1 - stride;
        }
        before = stride > 1 ? cost : 0;
    }
    return best;
}

static struct entry describe(const struct db_image *db, const struct db_literal *literal,
                             uint32_t key_at)
{
    const struct pattern pattern = literal_pattern(db, literal);
    size_t checked = RTE_MIN(pattern.length, CHECKED_BYTES);
    struct entry entry = {
        .literal = literal - db->literal,
        .most_size = RTE_MIN(literal->most_size, (uint32_t)ANY_SIZE),
        .low_port = UINT16_MAX,
        .check_at = RTE_MIN(key_at - (key_at > 0), pattern.length - checked),
    };
    uint8_t mask[CHECKED_BYTES] = {0};
    for (size_t i = 0; i < checked; i++)
        mask[i] = ~pattern_case_bit(&pattern, entry.check_at + i);
    memcpy(&entry.mask, mask, sizeof mask);
    memcpy(&entry.check, pattern.bytes + entry.check_at, checked);
    DB_EACH (ref, db, rule_ref, literal->rules) {
        entry.services |= ref->services;
        entry.low_port = RTE_MIN(entry.low_port, ref->low_port);
        entry.high_port = RTE_MAX(entry.high_port, ref->high_port);
    }
    return entry;
}

static void add_entries(struct shelf *shelf, const struct db_image *db, const struct census *census,
                        const struct db_literal *literal)
{
    struct survey survey = {.length = literal->text.count};
    memcpy(survey.text, db->byte + literal->text.first, survey.length);
    for (uint32_t at = 0; at + COUNTED_BYTES <= survey.length; at++)
        survey.costs[at] = census_cost(census, survey.text + at);

    uint32_t first = choose_keys(shelf, &survey);
    struct entry entry = describe(db, literal, first);
    for (uint32_t at = first; at < first + shelf->bloom.stride; at++) {
        const uint8_t *key = survey.text + at;
        if (shelf->nibbles) {
            nibbles_add(shelf->nibbles, shelf->count, key, survey.length - at, literal->nocase);
        } else {
            bloom_add(&shelf->bloom, key, survey.length - at);
            shelf->starts[shelf_bucket(shelf, key)]++;
        }
        entry.key_at = at;
        entry.reach = RTE_MIN((uint64_t)literal->last_start + at, (uint64_t)ANY_REACH);
        shelf->reach = RTE_MAX(shelf->reach, entry.reach);
        shelf->entries[shelf->count++] = entry;
    }
}

static enum literal_kind kind_of(const struct db_image *db, const struct db_literal *literal)
{
    uint32_t length = literal->text.count;
    if (literal->last_start < NEAR_BYTES && length <= LONGEST_NEAR_LITERAL)
        return length == 1 ? LITERAL_NEAR_BYTE : LITERAL_NEAR_SHORT;
    if (length < SHORTEST_LONG_LITERAL)
        return length == 1 ? LITERAL_BYTE : LITERAL_SHORT;
    /* After the first byte it is a run, so its second key would hit all over padding. */
    const uint8_t *text = db->byte + literal->text.first;
    return memcmp(text + 1, text + 2, length - 2) == 0 ? LITERAL_SHORT : LITERAL_LONG;
}

static const struct bloom BLOOMS[LITERAL_KINDS] = {
    [LITERAL_NEAR_BYTE] = {.width = 1, .stride = 1},
    [LITERAL_NEAR_SHORT] = {.width = 2, .stride = 1},
    [LITERAL_BYTE] = {.width = 1, .stride = 1},
    [LITERAL_SHORT] = {.width = 2, .stride = 1},
    [LITERAL_LONG] = {.width = 3, .stride = LONGEST_STRIDE},
};

/* The key lies within the check. */
static int bucket_of(const struct shelf *shelf, const struct entry *entry)
{
    uint8_t check[2 * CHECKED_BYTES] = {0};
    memcpy(check, &entry->check, CHECKED_BYTES);
    return (int)shelf_bucket(shelf, check + entry->key_at - entry->check_at);
}

static int by_bucket_then_reach(const void *left, const void *right, void *shelf)
{
    const struct entry *a = left, *b = right;
    int buckets = bucket_of(shelf, a) - bucket_of(shelf, b);
    return buckets ? buckets : b->reach - a->reach;
}

static size_t filter_size(const struct shelf *shelf)
{
    return shelf->bloom.width ? sizeof(uint32_t) << shelf->bloom.order : sizeof(struct nibbles);
}

static size_t start_count(const struct shelf *shelf)
{
    return shelf->bloom.width ? ((size_t)1 << shelf->bloom.order) / WORDS_IN_A_BUCKET + 1 : 0;
}

static size_t glimpse_count(const struct shelf *shelf)
{
    return (size_t)shelf->count + GLIMPSES_AT_ONCE;
}

static size_t tables_size(const struct shelf *shelf)
{
    size_t size = filter_size(shelf) + shelf->count * sizeof(struct entry) +
                  glimpse_count(shelf) * sizeof(uint64_t) + start_count(shelf) * sizeof(uint32_t);
    return RTE_ALIGN_CEIL(size, RTE_CACHE_LINE_SIZE);
}

static struct shelf plan_bloom(enum literal_kind kind, uint32_t count, size_t words)
{
    struct shelf shelf = {.bloom = BLOOMS[kind], .count = count * BLOOMS[kind].stride};
    shelf.bloom.order = LEAST_ORDER;
    while (shelf.bloom.order < MOST_ORDER && (size_t)1 << shelf.bloom.order < words)
        shelf.bloom.order++;
    return shelf;
}

static void plan_volume(struct volume *volume, const struct db_image *db, struct weir_span literals)
{
    uint32_t counts[LITERAL_KINDS] = {0}, short_counts[LITERAL_KINDS] = {0};
    DB_EACH (literal, db, literal, literals) {
        enum literal_kind kind = kind_of(db, literal);
        if (literal->tail != DB_ANYWHERE)
            volume->longest_ending =
                RTE_MAX(volume->longest_ending,
                        RTE_MIN((uint64_t)literal->text.count + literal->tail, UINT32_MAX));
        counts[kind]++;
        short_counts[kind] += literal->text.count < BLOOMS[kind].width + BLOOMS[kind].stride;
    }
    struct shelf *shelf = NULL;
    for (enum literal_kind kind = 0; kind < LITERAL_KINDS; kind++) {
        if (kind == LITERAL_BYTE)
            shelf = NULL;
        if (counts[kind] == 0)
            continue;
        if (shelf && shelf->count + counts[kind] <= FEW_LITERALS) {
            shelf->count += counts[kind];
        } else {
            size_t words = RTE_MAX((size_t)WORDS_FOR_A_LITERAL * counts[kind],
                                   (size_t)WORDS_FOR_A_SHORT_LITERAL * short_counts[kind]);
            shelf = &volume->shelves[volume->shelf_count++];
            *shelf = counts[kind] > FEW_LITERALS
                         ? plan_bloom(kind, counts[kind], words)
                         : (struct shelf){.bloom.stride = 1, .count = counts[kind]};
        }
        shelf->kinds |= 1u << kind;
    }
}

static void order_buckets(struct shelf *shelf)
{
    qsort_r(shelf->entries, shelf->count, sizeof *shelf->entries, by_bucket_then_reach, shelf);
    for (uint32_t bucket = 0, start = 0; bucket < start_count(shelf); bucket++) {
        uint32_t entries = shelf->starts[bucket];
        shelf->starts[bucket] = start;
        start += entries;
    }
}

static void fill_shelf(struct shelf *shelf, void *tables, const struct db_image *db,
                       const struct census *census, struct weir_span literals)
{
    if (shelf->bloom.width)
        shelf->bloom.words = tables;
    else
        shelf->nibbles = tables;
    shelf->entries = RTE_PTR_ADD(tables, filter_size(shelf));
    shelf->glimpses = (uint64_t *)(shelf->entries + shelf->count);
    shelf->starts = (uint32_t *)(shelf->glimpses + glimpse_count(shelf));
    shelf->count = 0;
    DB_EACH (literal, db, literal, literals)
        if (shelf->kinds >> kind_of(db, literal) & 1)
            add_entries(shelf, db, census, literal);
    if (!shelf->nibbles)
        order_buckets(shelf);
    for (uint32_t i = 0; i < shelf->count; i++) {
        struct weir_span text = db->literal[shelf->entries[i].literal].text;
        shelf->glimpses[i] =
            glimpse_of_literal(db->byte + text.first, text.count, shelf->entries[i].key_at);
    }
}

static bool fill_shelves(struct lexicon *lexicon)
{
    const struct db_image *db = lexicon->db;
    struct census *census = census_take(db);
    if (!census)
        return false;
    uint8_t *tables = lexicon->tables;
    for (uint32_t i = 0; i < db->scanner_count; i++) {
        struct volume *volume = &lexicon->volumes[i];
        for (uint32_t j = 0; j < volume->shelf_count; j++) {
            fill_shelf(&volume->shelves[j], tables, db, census, db->scanner[i].literals);
            tables += tables_size(&volume->shelves[j]);
        }
    }
    free(census);
    return true;
}

/* Large tables are read at random, which would cost a walk of the page tables each time. */
static void *allocate_tables(size_t size)
{
    size_t unit = size > HUGE_PAGE / 8 ? HUGE_PAGE : RTE_CACHE_LINE_SIZE;
    size = RTE_ALIGN_CEIL(size + 1, unit);
    void *tables = aligned_alloc(unit, size);
    if (tables && unit == HUGE_PAGE)
        (void)madvise(tables, size, MADV_HUGEPAGE);
    return tables ? memset(tables, 0, size) : NULL;
}

struct lexicon *lexicon_open(const struct db_image *db)
{
    struct lexicon *lexicon =
        calloc(1, sizeof *lexicon + db->scanner_count * sizeof(struct volume));
    if (!lexicon)
        return NULL;
    lexicon->db = db;
    size_t size = 0;
    for (uint32_t i = 0; i < db->scanner_count; i++) {
        struct volume *volume = &lexicon->volumes[i];
        plan_volume(volume, db, db->scanner[i].literals);
        for (uint32_t j = 0; j < volume->shelf_count; j++)
            size += tables_size(&volume->shelves[j]);
    }
    lexicon->tables = allocate_tables(size);
    lexicon->footings = footings_find(db);
    if (lexicon->tables && lexicon->footings && fill_shelves(lexicon))
        return lexicon;
    lexicon_close(lexicon);
    return NULL;
}

void lexicon_close(struct lexicon *lexicon)
{
    if (!lexicon)
        return;
    free(lexicon->footings);
    free(lexicon->tables);
    free(lexicon);
}
