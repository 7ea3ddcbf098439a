#include "host_fullmatch/search.h"

#include <rte_common.h>

#include "host_fullmatch/keywords/payload.h"
#include "host_fullmatch/prefetch.h"

/* The last resort, in steps: some tens of milliseconds on a window of ordinary size. */
#define BASE_BUDGET (1 << 22)
#define BUDGET_FOR_A_BYTE 16

#define PREFETCHED_STEPS 2u

static const struct memo BLANK_MEMO = {.fruitful = -1};

/* True means that a match is complete. It unwinds to the key's step, or to the top. */
static bool run_step(struct search *search, const struct db_step *step, int64_t cursor)
{
    if (--search->budget < 0)
        return false;
    if (step == search->steps + search->step_count)
        return true;
    /* Only a content tells whether it really did. */
    search->met_end |= step->keyword != DB_KEYWORD_CONTENT;
    switch (step->keyword) {
    case DB_KEYWORD_CONTENT:
        return run_content(search, step, cursor);
    case DB_KEYWORD_PCRE:
        return run_pcre(search, step, cursor);
    case DB_KEYWORD_IS_DATA_AT:
        return run_isdataat(search, step, cursor);
    case DB_KEYWORD_BYTE_TEST:
        return run_byte_test(search, step, cursor);
    case DB_KEYWORD_BYTE_JUMP:
        return run_byte_jump(search, step, cursor);
    case DB_KEYWORD_BYTE_EXTRACT:
        return run_byte_extract(search, step, cursor);
    case DB_KEYWORD_SIZE:
        return run_size(search, step, cursor);
    case DB_KEYWORD_BASE64_DECODE:
        return run_base64_decode(search, step, cursor);
    default:
        return run_byte_math(search, step, cursor);
    }
}

bool search_rest(struct search *search, const struct db_step *step, int64_t cursor)
{
    return run_step(search, step + 1, cursor);
}

bool search_rest_with(struct search *search, const struct db_step *step, int64_t cursor,
                      uint32_t slot, uint64_t value)
{
    for (uint32_t later = step - search->steps + 1; later < search->step_count; later++)
        if (search->steps[later].carries_variables)
            search->memos[later] = BLANK_MEMO;
    uint64_t shadowed = search->variables[slot];
    search->variables[slot] = value;
    bool matched = search_rest(search, step, cursor);
    /* After a match the value stays, for the rule's next buffer. */
    if (!matched || search->wants_last_key)
        search->variables[slot] = shadowed;
    return matched;
}

bool search_rest_in(struct search *search, const struct db_step *step, const uint8_t *bytes,
                    int64_t length)
{
    for (uint32_t later = step - search->steps + 1; later < search->step_count; later++)
        search->memos[later] = BLANK_MEMO;
    struct buffer outer = search->buffer;
    search->buffer = (struct buffer){bytes, 0, length, 0};
    bool matched = search_rest(search, step, 0);
    search->buffer = outer;
    return matched;
}

static bool tracks_keys(const struct search *search, const struct db_step *step)
{
    return search->wants_last_key && step - search->steps == search->key_step;
}

bool search_wants_place(const struct search *search, const struct db_step *step)
{
    return !step->negated && (step->cursor_is_read || tracks_keys(search, step));
}

static struct memo *memo_of(struct search *search, const struct hunt *hunt)
{
    return &search->memos[hunt->step - search->steps];
}

/* The first occurrence from `first` on that is not known to be barren. */
static bool next_occurrence(struct search *search, const struct hunt *hunt, int64_t first,
                            struct occurrence *found)
{
    const struct memo *memo = memo_of(search, hunt);
    int64_t skip_from = RTE_MAX(memo->barren_from, hunt->steady_from);
    if (skip_from < memo->barren_to && first < memo->barren_to) {
        int64_t last = RTE_MIN(hunt->last_start, skip_from - 1);
        if (first <= last && hunt->find(search, hunt, first, last, found))
            return true;
        first = memo->barren_to;
    }
    return first <= hunt->last_start && hunt->find(search, hunt, first, hunt->last_start, found);
}

static void note_barren_to(struct search *search, const struct hunt *hunt, int64_t to)
{
    struct memo *memo = memo_of(search, hunt);
    int64_t from = RTE_MAX(hunt->first_start, hunt->steady_from);
    if (from >= to)
        return;
    bool touches = from <= memo->barren_to && to >= memo->barren_from;
    memo->barren_from = touches ? RTE_MIN(from, memo->barren_from) : from;
    memo->barren_to = touches ? RTE_MAX(to, memo->barren_to) : to;
}

static void run_out(struct search *search, const struct hunt *hunt)
{
    note_barren_to(search, hunt, hunt->last_start + 1);
    search->met_end |= hunt->is_open_ended;
}

/* Whether the pattern occurs in a place from which the rest matches; for a negation, anywhere. */
static bool find_fruitful(struct search *search, const struct hunt *hunt)
{
    const struct db_step *step = hunt->step;
    struct memo *memo = memo_of(search, hunt);
    if (memo->fruitful >= RTE_MAX(hunt->first_start, hunt->steady_from) &&
        memo->fruitful <= hunt->last_start)
        return true;

    struct occurrence found;
    for (int64_t at = hunt->first_start; next_occurrence(search, hunt, at, &found);
         at = found.start + 1) {
        if (step->negated || search_rest(search, step, found.end)) {
            note_barren_to(search, hunt, found.start);
            if (found.start >= hunt->steady_from)
                memo->fruitful = found.start;
            return true;
        }
        if (hunt->first_is_best || search->budget < 0) {
            note_barren_to(search, hunt, hunt->last_start + 1);
            return false;
        }
    }
    run_out(search, hunt);
    return false;
}

/* How many keys from this one on are spent. */
static uint32_t spent_from(const struct search *search, int64_t key)
{
    return search->spent ? spent_run(search->spent, rule_identity(search->db, search->rule),
                                     search->buffer.origin + key)
                         : 0;
}

/* Raises `last_key` to the last occurrence that is not spent and from which the rest matches. */
static void raise_last_key(struct search *search, const struct hunt *hunt)
{
    struct occurrence found;
    int64_t at = RTE_MAX(hunt->first_start, search->last_key + 1 - hunt->key_length);
    while (search->budget >= 0 && next_occurrence(search, hunt, at, &found)) {
        /* Most fail, and that is learned sooner than whether they are spent. */
        uint32_t spent = 0;
        int64_t key = found.start + hunt->key_length;
        if (search_rest(search, hunt->step, found.end)) {
            if (!(spent = spent_from(search, key)))
                search->last_key = key;
        } else if (hunt->first_is_best) {
            note_barren_to(search, hunt, hunt->last_start + 1);
            return;
        }
        at = found.start + (spent ? spent : 1);
    }
    run_out(search, hunt);
}

bool search_hunt(struct search *search, const struct hunt *hunt)
{
    if (hunt->step->negated)
        return !find_fruitful(search, hunt) && search_rest(search, hunt->step, hunt->cursor);
    if (!tracks_keys(search, hunt->step))
        return find_fruitful(search, hunt);
    /* The earlier steps go on, since another of their occurrences may lead to a later key. */
    raise_last_key(search, hunt);
    return false;
}

/* NULL unless that step of the program is a content. */
static const struct db_content *content_of(const struct db_image *db,
                                           const struct db_program *program, uint32_t step)
{
    const struct db_step *steps = db->step + program->steps.first;
    bool is_content = step < program->steps.count && steps[step].keyword == DB_KEYWORD_CONTENT;
    return is_content ? &db->content[steps[step].record] : NULL;
}

void search_prefetch(const struct db_image *db, const struct db_program *const *programs,
                     uint32_t count)
{
    const struct db_content *content;
    for (uint32_t i = 0; i < count; i++)
        prefetch_bytes(db->step + programs[i]->steps.first, PREFETCHED_STEPS * sizeof *db->step);
    for (uint32_t i = 0; i < count; i++)
        for (uint32_t step = 0; step < PREFETCHED_STEPS; step++)
            if ((content = content_of(db, programs[i], step)))
                PREFETCH(content);
    for (uint32_t i = 0; i < count; i++)
        if ((content = content_of(db, programs[i], 0)))
            __builtin_prefetch(db->byte + content->pattern.first);
}

void search_select_program(struct search *search, const struct db_program *program)
{
    search->steps = search->db->step + program->steps.first;
    search->step_count = program->steps.count;
    search->key_step = program->key_step;
    search->spent = NULL;
    search->wants_last_key = false;
    search->whereabouts = NULL;
}

void search_select(struct search *search, const struct db_rule *rule, const struct spent *spent,
                   bool wants_last_key, const struct whereabouts *whereabouts)
{
    search_select_program(search, &rule->program);
    search->rule = rule;
    search->spent = spent;
    search->wants_last_key = wants_last_key;
    search->whereabouts = whereabouts;
}

int64_t search_run(struct search *search, struct buffer buffer)
{
    const int64_t key_of_start = 1;
    search->buffer = buffer;
    search->last_key = 0;
    search->met_end = false;
    search->budget = BASE_BUDGET + BUDGET_FOR_A_BYTE * (buffer.end - buffer.first);
    if (search->key_step == DB_NO_STEP && spent_from(search, key_of_start))
        return 0;
    for (uint32_t i = 0; i < search->step_count; i++)
        search->memos[i] = BLANK_MEMO;
    return run_step(search, search->steps, 0) ? key_of_start : search->last_key;
}
