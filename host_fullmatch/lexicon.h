/* The literals of each scanner, filed by a rare key. It is built when the rules are loaded, and all
 * workers share it. */
#ifndef WEIR_HOST_LEXICON_H
#define WEIR_HOST_LEXICON_H

#include "host_fullmatch/bloom.h"
#include "host_fullmatch/database.h"

#define ANY_REACH UINT16_MAX
#define NO_CHECK UINT8_MAX

struct entry {
    uint32_t key;
    /* Another key of the literal, which spares most looks at its record. For a literal that is
     * shorter than a key, the bits of `key` that count. */
    uint32_t check;
    uint32_t literal;
    uint16_t reach; /* The last position of the buffer at which the key can begin. */
    uint8_t key_at;
    uint8_t check_at; /* NO_CHECK for such a one. */
};

/* Short literals hit often, so those that lie near the start are looked for only there. */
enum shelf_kind {
    SHELF_NEAR_BYTE,
    SHELF_NEAR_SHORT,
    SHELF_BYTE,
    SHELF_SHORT,
    SHELF_LONG,
    SHELF_KINDS,
};

struct shelf {
    struct bloom bloom;
    enum shelf_kind kind;
    uint32_t reach;        /* The greatest of its entries'. */
    uint32_t count;        /* Of the entries. A literal has one for each byte of the stride. */
    uint32_t *starts;      /* Of the entries of each bucket, and their end. */
    struct entry *entries; /* Those of one bucket are ordered by falling reach. */
};

#define WORDS_IN_A_BUCKET 2

static inline uint32_t shelf_bucket(const struct shelf *shelf, uint32_t key)
{
    return bloom_word(&shelf->bloom, key) / WORDS_IN_A_BUCKET;
}

/* One scanner's. */
struct volume {
    uint32_t shelf_count;
    struct shelf shelves[SHELF_KINDS];
};

struct lexicon {
    const struct db_image *db;
    void *tables; /* Of all shelves. */
    struct volume volumes[];
};

/* NULL when memory is out. */
struct lexicon *lexicon_open(const struct db_image *db);

/* Takes NULL. */
void lexicon_close(struct lexicon *lexicon);

#endif
