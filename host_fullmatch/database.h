/* The rules, as dfa_compiler/host/layout.py lays them out. */
#ifndef WEIR_HOST_DATABASE_H
#define WEIR_HOST_DATABASE_H

#include "host_fullmatch/layout.h"

/* Runs `item`, a pointer to `struct db_<section>`, over a span of that section. */
/* NOLINTBEGIN(bugprone-macro-parentheses): a declared name takes no parentheses. */
#define DB_EACH(item, db, section, span)                                 \
    for (const struct db_##section *item = (db)->section + (span).first, \
                                   *item##_end = item + (span).count;    \
         item < item##_end; item++)
/* NOLINTEND(bugprone-macro-parentheses) */

/* Returns NULL, or what is wrong. No index of a database that opens leads outside it. */
const char *database_open(struct db_image *db, const void *data, size_t size);

/* The same in every generation. */
static inline uint64_t rule_identity(const struct db_image *db, const struct db_rule *rule)
{
    const struct db_signature *signature = &db->signature[rule->signature];
    return (uint64_t)signature->gid << 32 | signature->sid;
}

/* NULL if no rule has that identity. */
const struct db_rule *database_find_rule(const struct db_image *db, uint64_t identity);

#endif
