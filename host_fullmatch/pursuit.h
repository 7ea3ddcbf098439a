/* What the inspector remembers of one direction of a transaction. */
#ifndef WEIR_HOST_PURSUIT_H
#define WEIR_HOST_PURSUIT_H

#include <stdbool.h>
#include <stdint.h>

/* A candidate that awaits a later announcement, or one that has had its match. */
struct lead {
    uint32_t rule;
    bool has_matched;
    bool payload_held; /* Its raw tests passed, on bytes that may be gone by now. */
};

struct pursuit {
    uint32_t reached; /* The highest stage so far. */
    uint32_t file;    /* The transaction's `files_begun`, as last seen. */
    /* How much of each there was when they were last inspected. */
    uint32_t body_length;
    uint32_t file_length;
    uint64_t effort; /* The sum of those lengths over all inspections. */
    /* The same, when they were last scanned for literals. */
    uint32_t body_scanned;
    uint32_t file_scanned;
    uint32_t count;
    uint32_t capacity;
    struct lead leads[]; /* In the order of evaluation. */
};

#endif
