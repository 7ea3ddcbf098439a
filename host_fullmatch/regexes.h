/* Runs the rules' regexes, each compiled on its first use. */
#ifndef WEIR_HOST_REGEXES_H
#define WEIR_HOST_REGEXES_H

#include <stdbool.h>

#include "host_fullmatch/counters.h"
#include "host_fullmatch/database.h"

struct regexes;

struct regex_query {
    uint32_t regex;
    const uint8_t *subject;
    size_t length;
    size_t first_start; /* The match must start in [first_start, last_start]. */
    size_t last_start;
    bool is_cut; /* The subject's true start is gone, so `^` does not match at its first byte. */
    bool wants_place; /* Otherwise a match may be reported as empty, at `first_start`. */
};

struct regex_match {
    size_t start;
    size_t end;
};

struct regexes *regexes_open(const struct db_image *db, struct counters *counters);
void regexes_close(struct regexes *regexes);

/* The time of the packet that the next searches are for. */
void regexes_set_time(struct regexes *regexes, uint64_t nanoseconds);

/* A match that starts this far into its subject, or further, cannot tell where the subject starts.
 */
size_t regexes_reach_back(struct regexes *regexes, uint32_t regex);

/* Takes its work from `budget`, and leaves that negative if it had to give up. */
bool regexes_find(struct regexes *regexes, const struct regex_query *query,
                  struct regex_match *match, int64_t *budget);

/* Where the first group of the first match lies. False if there is none, or at a limit. */
bool regexes_capture(struct regexes *regexes, uint32_t regex, const uint8_t *subject, size_t length,
                     struct regex_match *capture);

#endif
