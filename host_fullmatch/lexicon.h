/* The literals of each scanner, filed by a rare key. It is built when the rules are loaded, and all
 * workers share it. */
#ifndef WEIR_HOST_LEXICON_H
#define WEIR_HOST_LEXICON_H

#include "host_fullmatch/database.h"
#include "host_fullmatch/sieve.h"

#define ANY_REACH UINT16_MAX
#define NO_CHECK UINT8_MAX

struct entry {
    uint32_t key;
    uint32_t check; /* Another key of the literal, which spares most looks at its record. */
    uint32_t literal;
    uint16_t reach; /* The last position of the buffer at which the key can begin. */
    uint8_t key_at;
    uint8_t check_at; /* NO_CHECK for a literal that is shorter than a key. */
};

struct shelf {
    struct sieve sieve;
    uint32_t reach;        /* The greatest of its entries'. */
    uint32_t *starts;      /* Of the entries for each word of the sieve, and their end. */
    struct entry *entries; /* Those of one word are ordered by falling reach. */
};

/* One scanner's. Literals of one byte and of two have their own shelves. */
struct volume {
    uint32_t shelf_count;
    struct shelf shelves[WIDEST_SIEVE];
};

struct lexicon {
    const struct db_image *db;
    struct volume volumes[];
};

/* NULL when memory is out. */
struct lexicon *lexicon_open(const struct db_image *db);

/* Takes NULL. */
void lexicon_close(struct lexicon *lexicon);

#endif
