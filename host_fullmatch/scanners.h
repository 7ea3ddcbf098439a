/* Finds the rules whose literal is in some bytes, at a place that the rule allows. */
#ifndef WEIR_HOST_SCANNERS_H
#define WEIR_HOST_SCANNERS_H

#include "host_fullmatch/lexicon.h"
#include "host_fullmatch/rule_set.h"

#define MOST_FINDS 64u

struct find {
    struct weir_span rules; /* Of a literal, */
    uint32_t first;         /* which starts nowhere but from here */
    uint32_t last;          /* to here. */
    uint32_t fresh;     /* The first start in the latest scan. Between scans it may be raised. */
    uint32_t exhausted; /* For the caller; 0 at first. */
};

struct finds {
    uint32_t count;
    bool overflowed; /* Some literals are left out. */
    struct find all[MOST_FINDS];
};

struct scan {
    const uint8_t *bytes; /* They reach to the end of their buffer. */
    uint32_t length;
    const struct flow_traits *traits;
    /* Each start that rules may count from, as a position in `bytes` or before them. */
    const int64_t *origins;
    uint32_t origin_count;
    struct rule_set *found;
    struct finds *finds; /* May be NULL. The rules of the literals that it takes are not added. */
    uint32_t position;   /* Of `bytes`, in the terms of `finds`. */
};

void scanners_scan(const struct lexicon *lexicon, uint32_t scanner, const struct scan *scan);

#endif
