/* The literals of each scanner, filed by a rare key. It is built when the rules are loaded, and all
 * workers share it. */
#ifndef WEIR_HOST_LEXICON_H
#define WEIR_HOST_LEXICON_H

#include "host_fullmatch/bloom.h"
#include "host_fullmatch/database.h"
#include "host_fullmatch/footings.h"
#include "host_fullmatch/glimpses.h"
#include "host_fullmatch/nibbles.h"
#include "host_fullmatch/pattern.h"

#define FEW_LITERALS 16u
#define ANY_REACH UINT16_MAX
#define ANY_SIZE UINT16_MAX
#define CHECKED_BYTES sizeof(uint64_t)

/* Spares most looks at the literal's record, and at those of its rules. */
struct entry {
    uint64_t check; /* The literal's bytes from `check_at`, in the bits of `mask`. */
    uint64_t mask;
    uint32_t literal;
    uint16_t reach; /* The last position of the buffer at which the key can begin. */
    uint16_t most_size;
    uint16_t services; /* As in a `db_rule_ref`, for any of its rules. */
    uint16_t low_port;
    uint16_t high_port;
    uint8_t key_at;
    uint8_t check_at;
};

/* Short literals hit often, so those that lie near the start are looked for only there. */
enum literal_kind {
    LITERAL_NEAR_BYTE,
    LITERAL_NEAR_SHORT,
    LITERAL_BYTE,
    LITERAL_SHORT,
    LITERAL_LONG,
    LITERAL_KINDS,
};

/* Many literals of one kind behind a Bloom filter, or a few behind `nibbles`. */
struct shelf {
    struct bloom bloom; /* Its width is 0 if there are few. */
    struct nibbles *nibbles;
    struct entry *entries; /* Those of one bucket are ordered by falling reach. */
    uint64_t *glimpses;    /* One for each entry, and blank ones to read beyond the last. */
    uint32_t *starts;      /* Of the entries of each bucket, and their end. A few have none. */
    uint32_t count;        /* Of the entries. A literal has one for each byte of the stride. */
    uint16_t reach;        /* The greatest of its entries'. */
    uint16_t kinds;        /* A bit for each. */
};

#define WORDS_IN_A_BUCKET 2

static inline uint32_t shelf_bucket(const struct shelf *shelf, const uint8_t *key)
{
    return bloom_word(&shelf->bloom, key) / WORDS_IN_A_BUCKET;
}

static inline struct pattern literal_pattern(const struct db_image *db,
                                             const struct db_literal *literal)
{
    return (struct pattern){db->byte + literal->text.first, literal->text.count, literal->nocase};
}

/* One scanner's. */
struct volume {
    uint32_t shelf_count;
    uint32_t longest_ending; /* How far from the end a literal with a `tail` can start. */
    struct shelf shelves[LITERAL_KINDS];
};

struct lexicon {
    const struct db_image *db;
    void *tables; /* Of all shelves. */
    struct footing *footings;
    struct volume volumes[];
};

/* NULL when memory is out. */
struct lexicon *lexicon_open(const struct db_image *db);

/* Takes NULL. */
void lexicon_close(struct lexicon *lexicon);

#endif
