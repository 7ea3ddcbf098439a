#include "host_fullmatch/lexicon.h"

#include <rte_common.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/mman.h>

#define CENSUS_ORDER 18
#define LEAST_ORDER 4u
#define MOST_ORDER 20u
#define WORDS_FOR_A_LITERAL 2

/* A literal that ends within its key fills its word, which then lets every position through. */
#define WORDS_FOR_A_SHORT_LITERAL 32

#define HUGE_PAGE ((size_t)2 << 20)

#define NEAR_BYTES 64
#define LONGEST_NEAR_LITERAL 8

/* Padding and filler make keys of one or two distinct bytes common, whatever the rules say. */
#define COST_OF_A_RUN 64

/* How often each key is in the rules' contents, which are the only sample of traffic at hand. */
struct census {
    uint16_t counts[1 << CENSUS_ORDER];
};

static uint32_t census_place(uint32_t key)
{
    return key * KEY_MULTIPLIER >> (32 - CENSUS_ORDER);
}

static void take_census(struct census *census, const struct db_image *db)
{
    for (uint32_t i = 0; i < db->content_count; i++) {
        struct weir_span pattern = db->content[i].pattern;
        for (uint32_t at = 0; at + KEY_BYTES <= pattern.count; at++) {
            uint16_t *count = &census->counts[census_place(key_at(db->byte + pattern.first + at))];
            *count += *count < UINT16_MAX;
        }
    }
}

static bool is_a_run(uint32_t key)
{
    return (uint16_t)key == key >> 16 || (uint16_t)key == (uint16_t)(key >> 8) ||
           (uint16_t)(key >> 8) == key >> 16;
}

/* While the shelf is filled, its `starts` count the entries of each bucket. */
static uint64_t cost_of(const struct census *census, const struct shelf *shelf, uint32_t key)
{
    return (uint64_t)(census->counts[census_place(key)] + 1) *
           (shelf->starts[shelf_bucket(shelf, key)] + 1) * (is_a_run(key) ? COST_OF_A_RUN : 1);
}

/* Where the cheapest run of keys begins that is one stride long. */
static uint32_t choose_keys(const struct census *census, const struct shelf *shelf,
                            const uint8_t *text, uint32_t length)
{
    uint32_t best = 0, stride = shelf->bloom.stride;
    uint64_t least = UINT64_MAX;
    for (uint32_t at = 0; at + stride - 1 + KEY_BYTES <= length; at++) {
        uint64_t cost = 0;
        for (uint32_t i = 0; i < stride; i++)
            cost += cost_of(census, shelf, key_at(text + at + i));
        if (cost < least) {
            least = cost;
            best = at;
        }
    }
    return best;
}

static void add_entries(struct shelf *shelf, const struct db_image *db, const struct census *census,
                        const struct db_literal *literal)
{
    uint32_t length = literal->text.count;
    uint8_t text[DB_LONGEST_LITERAL] = {0};
    memcpy(text, db->byte + literal->text.first, length);
    uint32_t first = choose_keys(census, shelf, text, length);
    for (uint32_t at = first; at < first + shelf->bloom.stride; at++) {
        struct entry entry = {
            .key = key_at(text + at),
            .literal = literal - db->literal,
            .reach = RTE_MIN((uint64_t)literal->last_start + at, (uint64_t)ANY_REACH),
            .key_at = at,
        };
        uint32_t word = bloom_word(&shelf->bloom, entry.key);
        shelf->bloom.words[word] |= length - at >= KEY_BYTES ? bloom_bits(entry.key) : UINT32_MAX;
        if (length >= KEY_BYTES) {
            entry.check_at = 2 * at > length - KEY_BYTES ? 0 : length - KEY_BYTES;
            entry.check = key_at(text + entry.check_at);
        } else {
            entry.check_at = NO_CHECK;
            entry.check = (UINT32_C(1) << 8 * length) - 1;
        }
        shelf->starts[shelf_bucket(shelf, entry.key)]++;
        shelf->reach = RTE_MAX(shelf->reach, entry.reach);
        shelf->entries[shelf->count++] = entry;
    }
}

static enum shelf_kind kind_of(const struct db_literal *literal)
{
    uint32_t length = literal->text.count;
    if (literal->last_start < NEAR_BYTES && length <= LONGEST_NEAR_LITERAL)
        return length == 1 ? SHELF_NEAR_BYTE : SHELF_NEAR_SHORT;
    return length == 1 ? SHELF_BYTE : length < KEY_BYTES ? SHELF_SHORT : SHELF_LONG;
}

static const uint8_t WIDTHS[SHELF_KINDS] = {
    [SHELF_NEAR_BYTE] = 1, [SHELF_NEAR_SHORT] = 2, [SHELF_BYTE] = 1,
    [SHELF_SHORT] = 2,     [SHELF_LONG] = 3,
};

static int by_bucket_then_reach(const void *left, const void *right, void *shelf)
{
    const struct entry *a = left, *b = right;
    int buckets = (int)shelf_bucket(shelf, a->key) - (int)shelf_bucket(shelf, b->key);
    return buckets ? buckets : b->reach - a->reach;
}

static size_t word_count(const struct shelf *shelf)
{
    return (size_t)1 << shelf->bloom.order;
}

static size_t start_count(const struct shelf *shelf)
{
    return word_count(shelf) / WORDS_IN_A_BUCKET + 1;
}

static size_t tables_size(const struct shelf *shelf)
{
    size_t size = (word_count(shelf) + start_count(shelf)) * sizeof(uint32_t) +
                  shelf->count * sizeof(struct entry);
    return RTE_ALIGN_CEIL(size, RTE_CACHE_LINE_SIZE);
}

/* Returns the size of its tables, or 0 if the volume needs no such shelf. */
static size_t plan_shelf(struct volume *volume, const struct db_image *db,
                         struct weir_span literals, enum shelf_kind kind)
{
    uint32_t width = WIDTHS[kind], stride = kind == SHELF_LONG ? LONGEST_STRIDE : 1;
    size_t count = 0, short_count = 0;
    DB_EACH (literal, db, literal, literals) {
        count += kind_of(literal) == kind;
        short_count += kind_of(literal) == kind && literal->text.count < KEY_BYTES + stride - 1;
    }
    if (count == 0)
        return 0;
    size_t wanted = RTE_MAX(WORDS_FOR_A_LITERAL * count, WORDS_FOR_A_SHORT_LITERAL * short_count);
    uint32_t order = LEAST_ORDER;
    while (order < RTE_MIN(8 * width, MOST_ORDER) && (size_t)1 << order < wanted)
        order++;

    struct shelf *shelf = &volume->shelves[volume->shelf_count++];
    *shelf = (struct shelf){
        .bloom = {NULL, width, order, stride}, .kind = kind, .count = count * stride};
    return tables_size(shelf);
}

static void fill_shelf(struct shelf *shelf, uint32_t *tables, const struct db_image *db,
                       const struct census *census, struct weir_span literals)
{
    shelf->bloom.words = tables;
    shelf->entries = (struct entry *)(tables + word_count(shelf));
    shelf->starts = (uint32_t *)(shelf->entries + shelf->count);
    shelf->count = 0;
    DB_EACH (literal, db, literal, literals)
        if (kind_of(literal) == shelf->kind)
            add_entries(shelf, db, census, literal);
    qsort_r(shelf->entries, shelf->count, sizeof *shelf->entries, by_bucket_then_reach, shelf);
    for (uint32_t bucket = 0, start = 0; bucket < start_count(shelf); bucket++) {
        uint32_t entries = shelf->starts[bucket];
        shelf->starts[bucket] = start;
        start += entries;
    }
}

static bool fill_shelves(struct lexicon *lexicon)
{
    const struct db_image *db = lexicon->db;
    struct census *census = calloc(1, sizeof *census);
    if (!census)
        return false;
    take_census(census, db);
    uint32_t *tables = lexicon->tables;
    for (uint32_t i = 0; i < db->scanner_count; i++) {
        struct volume *volume = &lexicon->volumes[i];
        for (uint32_t j = 0; j < volume->shelf_count; j++) {
            fill_shelf(&volume->shelves[j], tables, db, census, db->scanner[i].literals);
            tables += tables_size(&volume->shelves[j]) / sizeof *tables;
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
    for (uint32_t i = 0; i < db->scanner_count; i++)
        for (enum shelf_kind kind = 0; kind < SHELF_KINDS; kind++)
            size += plan_shelf(&lexicon->volumes[i], db, db->scanner[i].literals, kind);
    lexicon->tables = allocate_tables(size);
    if (lexicon->tables && fill_shelves(lexicon))
        return lexicon;
    lexicon_close(lexicon);
    return NULL;
}

void lexicon_close(struct lexicon *lexicon)
{
    if (lexicon)
        free(lexicon->tables);
    free(lexicon);
}
