/* What the inspector remembers of one direction of a transaction. */
#ifndef WEIR_HOST_PURSUIT_H
#define WEIR_HOST_PURSUIT_H

#include <stdbool.h>

#include "host_fullmatch/database.h"

/* Leads that have matched, and whose rules a reload took away. Another may bring them back. */
#define MOST_ORPHANS 256

/* A candidate that awaits a later announcement, or one that has had its match. */
struct lead {
    uint64_t identity; /* The rule's, once either flag has been set. */
    uint32_t rule;     /* NO_RULE for an orphan. */
    bool has_matched;
    bool payload_held; /* Its raw tests passed, on bytes that may be gone by now. */
};

struct pursuit {
    uint32_t bank;    /* The serial of the one that numbers the leads. */
    uint32_t reached; /* The highest stage so far. */
    uint32_t file;    /* The transaction's `files_begun`, as last seen. */
    bool has_put_off; /* Candidates were given no lead, so the next announcement looks again. */
    /* How much of each there was when they were last inspected. */
    uint32_t body_length;
    uint32_t file_length;
    uint64_t effort; /* The sum of those lengths over all inspections. */
    /* The same, when they were last scanned for literals. */
    uint32_t body_scanned;
    uint32_t file_scanned;
    uint64_t inspection; /* The number of the last in which the leads were followed. */
    uint32_t count;
    uint32_t capacity;
    struct lead leads[]; /* In the order of evaluation. */
};

/* Keeps the leads that have achieved something, under their numbers in other rules. The rest are
 * for the caller to find again. */
void pursuit_renumber(struct pursuit *pursuit, const struct db_image *db);

#endif
