/* Runs a rule's payload tests on one buffer, backtracking over every occurrence of its patterns.
 * Each step remembers where it has already failed, so decoys cost about one pass for each step. */
#ifndef WEIR_HOST_SEARCH_H
#define WEIR_HOST_SEARCH_H

#include "host_fullmatch/regexes.h"
#include "host_fullmatch/spent.h"

/* Positions count from the start that the rule counts from. Only [first, end) can be read. */
struct buffer {
    const uint8_t *bytes; /* The byte at `first`. */
    int64_t first;
    int64_t end;
    uint32_t origin; /* The stream position of position 0. */
};

/* What a content or pcre step has learned in this search. It holds positions where matches start.
 */
struct memo {
    int64_t barren_from; /* Nothing new follows from a start in [barren_from, barren_to). */
    int64_t barren_to;
    int64_t fruitful; /* One from which the rest matched, or that a negation forbids; or -1. */
};

/* The stream positions between which a content step starts, in any match that is wanted. */
struct whereabouts {
    uint32_t step;
    uint32_t first;
    uint32_t last;
};

struct search {
    const struct db_image *db;
    struct regexes *regexes;

    const struct db_step *steps;
    uint32_t step_count;
    uint32_t key_step;
    struct buffer buffer;
    const struct spent *spent;
    const struct db_rule *rule; /* If something is spent. */
    bool wants_last_key;
    const struct whereabouts *whereabouts; /* May be NULL. */

    int64_t last_key;
    bool met_end;   /* If not, more bytes would have changed nothing. */
    int64_t budget; /* Negative once the search has given up. */
    uint64_t variables[DB_VARIABLE_SLOTS];
    struct memo memos[DB_MOST_STEPS];
};

/* Asks for what the first steps of these programs will read. */
void search_prefetch(const struct db_image *db, const struct db_program *const *programs,
                     uint32_t count);

/* Selects the rule for the next runs. Unless `wants_last_key`, they stop at the first match. */
void search_select(struct search *search, const struct db_rule *rule, const struct spent *spent,
                   bool wants_last_key, const struct whereabouts *whereabouts);

/* Selects tests that stop at their first match, and for which nothing is spent. */
void search_select_program(struct search *search, const struct db_program *program);

/* Where the key of a match that is not spent ends, or 0 if there is none. */
int64_t search_run(struct search *search, struct buffer buffer);

/* The rest is for the keywords. Each has a function that tests its step and, if that holds,
 * returns what the steps after it say. */

bool search_rest(struct search *search, const struct db_step *step, int64_t cursor);
bool search_rest_with(struct search *search, const struct db_step *step, int64_t cursor,
                      uint32_t slot, uint64_t value);
/* The rest sees these bytes in place of the buffer. */
bool search_rest_in(struct search *search, const struct db_step *step, const uint8_t *bytes,
                    int64_t length);

struct occurrence {
    int64_t start;
    int64_t end;
};

/* A step that looks for a pattern. */
struct hunt {
    const struct db_step *step;
    int64_t cursor;
    int64_t first_start;
    int64_t last_start;
    int64_t steady_from; /* From here on, whether a match starts does not depend on the cursor. */
    int64_t key_length;
    bool is_open_ended; /* More bytes could add occurrences. */
    bool first_is_best; /* All that can follow an occurrence can follow an earlier one too. */
    /* Finds the first occurrence that starts in [first, last]. */
    bool (*find)(struct search *search, const struct hunt *hunt, int64_t first, int64_t last,
                 struct occurrence *found);
};

bool search_hunt(struct search *search, const struct hunt *hunt);

/* Whether it matters where the step's pattern lies, beyond that it is there. */
bool search_wants_place(const struct search *search, const struct db_step *step);

static inline const uint8_t *search_bytes(const struct search *search, int64_t position)
{
    return search->buffer.bytes + (position - search->buffer.first);
}

static inline uint64_t search_value(const struct search *search, const struct db_operand *operand)
{
    return operand->is_variable ? search->variables[operand->slot] : operand->constant;
}

/* A value as a signed distance, limited so that sums of a few cannot overflow. */
static inline int64_t as_distance(uint64_t value)
{
    const int64_t most = DB_UNBOUNDED;
    int64_t distance = (int64_t)value;
    return distance > most ? most : distance < -most ? -most : distance;
}

/* A value as a length, which is never negative. */
static inline int64_t as_length(uint64_t value)
{
    return value > DB_UNBOUNDED ? (int64_t)DB_UNBOUNDED : (int64_t)value;
}

#endif
