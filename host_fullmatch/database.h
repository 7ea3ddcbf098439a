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

#endif
