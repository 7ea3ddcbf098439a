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

/* `evictions` counts the tallies that had to go before their time. */
struct tallies *tallies_open(uint64_t *evictions, char error[HOST_ERROR_SIZE]);
void tallies_close(struct tallies *tallies);

/* The tally of `owner` for the addresses that a DB_TRACK_* picks. NULL if none is in force. */
struct tally *tallies_find(const struct tallies *tallies, uint32_t owner, uint32_t track,
                           const struct suspect *suspect);

/* Begins that tally afresh, with a count of 0. */
struct tally *tallies_start(struct tallies *tallies, uint32_t owner, uint32_t track,
                            const struct suspect *suspect, uint64_t expires);

#endif
