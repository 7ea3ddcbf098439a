/* A bounded table of counts that expire, each kept for an address, a pair of them, or for all. */
#ifndef WEIR_HOST_KEYWORDS_TALLIES_H
#define WEIR_HOST_KEYWORDS_TALLIES_H

#include "host_fullmatch/suspect.h"

#define NANOSECONDS UINT64_C(1000000000)

struct tallies;

struct tally {
    uint64_t expires; /* The last nanosecond at which it holds. */
    uint64_t count;
};

struct tallies *tallies_open(char error[HOST_ERROR_SIZE]);
void tallies_close(struct tallies *tallies);

/* How many had to go before their time. Takes NULL. */
uint64_t tallies_evictions(struct tallies *tallies);

/* All workers share the table, so the rest, and the tallies that it returns, need this lock. */
void tallies_lock(struct tallies *tallies);
void tallies_unlock(struct tallies *tallies);

/* The tally of `owner` for the addresses that a DB_TRACK_* picks. NULL if none is in force. */
struct tally *tallies_find(const struct tallies *tallies, uint64_t owner, uint32_t track,
                           const struct suspect *suspect);

/* Begins that tally afresh, with a count of 0. */
struct tally *tallies_start(struct tallies *tallies, uint64_t owner, uint32_t track,
                            const struct suspect *suspect, uint64_t expires);

#endif
