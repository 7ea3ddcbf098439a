#include "host_fullmatch/regexes.h"

#define PCRE2_CODE_UNIT_WIDTH 8

#include <hs.h>
#include <pcre2.h>
#include <stdlib.h>
#include <string.h>

#include "host_fullmatch/reserve.h"

/* PCRE2 does not tell how hard it worked. So its limit starts low and is raised on demand, and
 * each raise is paid for from the search's budget. */
#define FIRST_MATCH_LIMIT (1u << 10)
#define LAST_MATCH_LIMIT (1u << 22)
#define MATCH_LIMIT_FACTOR 4
#define CALL_COST 8
#define BYTES_FOR_A_STEP 64

/* Up to here, a plain repeat over a long subject is a likelier cause than backtracking. */
#define PLAIN_MATCH_LIMIT (1u << 14)

/* A higher limit than so much for each byte comes out of the regex's reserve. A step takes about
 * 2.5 ns, so a flood gets 1% of a core. */
#define FREE_STEPS_FOR_A_BYTE 8
static const struct reserve_terms STEPS = {.size = 1u << 25, .nanoseconds_for_a_unit = 256};

#define FIRST_STACK_BYTES ((size_t)32 << 10)
#define MOST_STACK_BYTES ((size_t)8 << 20)

/* Hyperscan needs milliseconds to compile what PCRE2 compiles in microseconds. A regex earns that
 * by searching this many bytes, or by backtracking. */
#define HOT_BYTES (16u << 20)

struct regex {
    pcre2_code *code;
    hs_database_t *automaton;
    size_t reach_back;
    uint64_t bytes_searched;
    struct reserve reserve;
    bool is_anchored;
    bool code_was_tried;
    bool automaton_was_tried;
};

struct regexes {
    const struct db_image *db;
    struct counters *counters;
    uint64_t now;
    pcre2_match_data *match_data;
    pcre2_match_context *context;
    pcre2_jit_stack *stack;
    hs_scratch_t *scratch;
    struct regex all[];
};

struct regexes *regexes_open(const struct db_image *db, struct counters *counters)
{
    struct regexes *regexes = calloc(1, sizeof *regexes + db->regex_count * sizeof(struct regex));
    if (!regexes)
        return NULL;
    regexes->db = db;
    regexes->counters = counters;
    regexes->match_data = pcre2_match_data_create(2, NULL);
    regexes->context = pcre2_match_context_create(NULL);
    if (!regexes->match_data || !regexes->context) {
        regexes_close(regexes);
        return NULL;
    }
    /* Where there is no JIT there is no stack, and the interpreter's heap takes its place. */
    regexes->stack = pcre2_jit_stack_create(FIRST_STACK_BYTES, MOST_STACK_BYTES, NULL);
    pcre2_jit_stack_assign(regexes->context, NULL, regexes->stack);
    pcre2_set_heap_limit(regexes->context, MOST_STACK_BYTES >> 10);
    return regexes;
}

void regexes_close(struct regexes *regexes)
{
    if (!regexes)
        return;
    for (uint32_t i = 0; i < regexes->db->regex_count; i++) {
        pcre2_code_free(regexes->all[i].code);
        hs_free_database(regexes->all[i].automaton);
    }
    hs_free_scratch(regexes->scratch);
    pcre2_jit_stack_free(regexes->stack);
    pcre2_match_context_free(regexes->context);
    pcre2_match_data_free(regexes->match_data);
    free(regexes);
}

void regexes_set_time(struct regexes *regexes, uint64_t nanoseconds)
{
    regexes->now = nanoseconds;
}

static uint32_t pcre2_options(uint32_t options)
{
    return (options & DB_PCRE_OPTION_CASELESS ? PCRE2_CASELESS : 0) |
           (options & DB_PCRE_OPTION_DOTALL ? PCRE2_DOTALL : 0) |
           (options & DB_PCRE_OPTION_MULTILINE ? PCRE2_MULTILINE : 0) |
           (options & DB_PCRE_OPTION_EXTENDED ? PCRE2_EXTENDED : 0) |
           (options & DB_PCRE_OPTION_ANCHORED ? PCRE2_ANCHORED : 0) |
           (options & DB_PCRE_OPTION_DOLLAR_ENDONLY ? PCRE2_DOLLAR_ENDONLY : 0) |
           (options & DB_PCRE_OPTION_UNGREEDY ? PCRE2_UNGREEDY : 0);
}

static struct regex *compiled(struct regexes *regexes, uint32_t number)
{
    struct regex *regex = &regexes->all[number];
    if (regex->code_was_tried)
        return regex;
    regex->code_was_tried = true;

    const struct db_regex *source = &regexes->db->regex[number];
    const uint8_t *pattern = regexes->db->byte + source->pattern.first;
    int error;
    PCRE2_SIZE error_offset;
    regex->code = pcre2_compile(pattern, source->pattern.count,
                                pcre2_options(source->options) | PCRE2_USE_OFFSET_LIMIT, &error,
                                &error_offset, NULL);
    if (!regex->code)
        return regex;
    pcre2_jit_compile(regex->code, PCRE2_JIT_COMPLETE);

    uint32_t options = 0;
    uint32_t lookbehind = 0;
    pcre2_pattern_info(regex->code, PCRE2_INFO_ALLOPTIONS, &options);
    pcre2_pattern_info(regex->code, PCRE2_INFO_MAXLOOKBEHIND, &lookbehind);
    regex->is_anchored = options & PCRE2_ANCHORED;
    /* That is only the longest lookbehind, and nested ones add up. Each opens a group. */
    regex->reach_back = 1;
    for (uint32_t i = 0; i < source->pattern.count; i++)
        regex->reach_back += pattern[i] == '(' ? lookbehind : 0;
    return regex;
}

size_t regexes_reach_back(struct regexes *regexes, uint32_t regex)
{
    return compiled(regexes, regex)->reach_back;
}

/* NULL for what Hyperscan cannot express. */
static hs_database_t *compile_automaton(struct regexes *regexes, const struct db_regex *source)
{
    const uint8_t *pattern = regexes->db->byte + source->pattern.first;
    uint32_t options = source->options;
    if (options &
            (DB_PCRE_OPTION_EXTENDED | DB_PCRE_OPTION_ANCHORED | DB_PCRE_OPTION_DOLLAR_ENDONLY) ||
        memchr(pattern, '\0', source->pattern.count))
        return NULL;
    char *expression = strndup((const char *)pattern, source->pattern.count);
    if (!expression)
        return NULL;

    unsigned flags = HS_FLAG_SINGLEMATCH |
                     (options & DB_PCRE_OPTION_CASELESS ? HS_FLAG_CASELESS : 0) |
                     (options & DB_PCRE_OPTION_DOTALL ? HS_FLAG_DOTALL : 0) |
                     (options & DB_PCRE_OPTION_MULTILINE ? HS_FLAG_MULTILINE : 0);
    hs_database_t *automaton = NULL;
    hs_compile_error_t *fault = NULL;
    if (hs_compile(expression, flags, HS_MODE_BLOCK, NULL, &automaton, &fault) != HS_SUCCESS) {
        hs_free_compile_error(fault);
    } else if (hs_alloc_scratch(automaton, &regexes->scratch) != HS_SUCCESS) {
        hs_free_database(automaton);
        automaton = NULL;
    }
    free(expression);
    return automaton;
}

enum answer {
    NO,
    YES,
    UNKNOWN
};

static int stop_at_match(unsigned id, unsigned long long from, unsigned long long to,
                         unsigned flags, void *end)
{
    (void)id, (void)from, (void)flags;
    *(size_t *)end = to;
    return 1;
}

/* Hyperscan tells whether the whole subject holds a match, but not where PCRE2 would put it. */
static enum answer ask_hyperscan(struct regexes *regexes, const struct regex_query *query,
                                 struct regex_match *match, int64_t *budget)
{
    struct regex *regex = &regexes->all[query->regex];
    if (query->is_cut || query->first_start > 0 || query->length == 0)
        return UNKNOWN;
    if (!regex->automaton_was_tried) {
        regex->automaton_was_tried = true;
        regex->automaton = compile_automaton(regexes, &regexes->db->regex[query->regex]);
    }
    if (!regex->automaton)
        return UNKNOWN;

    size_t scanned = query->length;
    hs_error_t status = hs_scan(regex->automaton, (const char *)query->subject, query->length, 0,
                                regexes->scratch, stop_at_match, &scanned);
    *budget -= CALL_COST + scanned / BYTES_FOR_A_STEP;
    if (status == HS_SUCCESS)
        return NO;
    if (status != HS_SCAN_TERMINATED || query->wants_place || query->last_start < query->length)
        return UNKNOWN;
    *match = (struct regex_match){0, 0};
    return YES;
}

static int run_pcre2(struct regexes *regexes, const struct regex_query *query, uint32_t limit)
{
    pcre2_set_match_limit(regexes->context, limit);
    pcre2_set_offset_limit(regexes->context, query->last_start);
    return pcre2_match(regexes->all[query->regex].code, query->subject, query->length,
                       query->first_start, query->is_cut ? PCRE2_NOTBOL : 0, regexes->match_data,
                       regexes->context);
}

/* False if the limit can go no higher. */
static bool raise_limit(struct regexes *regexes, const struct regex_query *query, uint32_t *limit)
{
    struct reserve *reserve = &regexes->all[query->regex].reserve;
    uint32_t raised = *limit * MATCH_LIMIT_FACTOR;
    if (raised > LAST_MATCH_LIMIT)
        return false;
    if (raised > FREE_STEPS_FOR_A_BYTE * query->length) {
        if (reserve_left(reserve, STEPS, regexes->now) < raised)
            return false;
        reserve_draw(reserve, raised);
    }
    *limit = raised;
    return true;
}

static bool give_up(uint64_t *counter, int64_t *budget)
{
    ++*counter;
    *budget = -1;
    return false;
}

bool regexes_find(struct regexes *regexes, const struct regex_query *query,
                  struct regex_match *match, int64_t *budget)
{
    struct regex *regex = compiled(regexes, query->regex);
    if (!regex->code)
        return give_up(&regexes->counters->regex_errors, budget);

    enum answer answer;
    bool is_hot = regex->bytes_searched >= HOT_BYTES && query->last_start == query->length;
    if (is_hot && (answer = ask_hyperscan(regexes, query, match, budget)) != UNKNOWN)
        return answer == YES;

    uint32_t limit = FIRST_MATCH_LIMIT;
    int result;
    while ((result = run_pcre2(regexes, query, limit)) == PCRE2_ERROR_MATCHLIMIT) {
        *budget -= limit / 4;
        bool was_plain = limit < PLAIN_MATCH_LIMIT;
        bool goes_on = *budget >= 0 && raise_limit(regexes, query, &limit);
        if (!is_hot && !(was_plain && goes_on)) {
            is_hot = true;
            regex->bytes_searched = HOT_BYTES;
            if ((answer = ask_hyperscan(regexes, query, match, budget)) != UNKNOWN)
                return answer == YES;
        }
        if (!goes_on)
            break;
    }
    if (result < 0 && result != PCRE2_ERROR_NOMATCH)
        return give_up(&regexes->counters->regex_limits, budget);

    size_t searched = regex->is_anchored ? 0 : query->last_start - query->first_start;
    if (result >= 0) {
        match->start = pcre2_get_startchar(regexes->match_data);
        match->end = pcre2_get_ovector_pointer(regexes->match_data)[1];
        searched = match->end - query->first_start;
    }
    regex->bytes_searched += searched;
    *budget -= CALL_COST + searched / BYTES_FOR_A_STEP;
    return result >= 0;
}

bool regexes_capture(struct regexes *regexes, uint32_t regex, const uint8_t *subject, size_t length,
                     struct regex_match *capture)
{
    if (!compiled(regexes, regex)->code) {
        regexes->counters->regex_errors++;
        return false;
    }
    const struct regex_query query = {
        .regex = regex, .subject = subject, .length = length, .last_start = length};
    uint32_t limit = FIRST_MATCH_LIMIT;
    /* One more than the last group that is set, or 0 if that does not fit the match data. */
    int groups;
    do
        groups = run_pcre2(regexes, &query, limit);
    while (groups == PCRE2_ERROR_MATCHLIMIT && raise_limit(regexes, &query, &limit));
    regexes->counters->regex_limits += groups < 0 && groups != PCRE2_ERROR_NOMATCH;
    const PCRE2_SIZE *places = pcre2_get_ovector_pointer(regexes->match_data);
    if (groups < 0 || groups == 1 || places[2] == PCRE2_UNSET)
        return false;
    *capture = (struct regex_match){places[2], places[3]};
    return true;
}
