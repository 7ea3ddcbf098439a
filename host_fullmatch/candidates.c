#include "host_fullmatch/candidates.h"

#include <hs.h>
#include <stdio.h>
#include <stdlib.h>

struct candidates {
    const struct db_image *db;
    hs_database_t *scanners[DB_GROUPS]; /* NULL for a group without literals. */
    hs_scratch_t *scratch;
    const struct db_group *group;
    uint32_t next_word;
    uint32_t words;
    uint64_t found[]; /* One bit for each rule. */
};

static hs_database_t *compile_scanner(const struct db_image *db, struct weir_span literals,
                                      char error[HOST_ERROR_SIZE])
{
    const char **expressions = calloc(literals.count, sizeof *expressions);
    unsigned *flags = calloc(literals.count, sizeof *flags);
    unsigned *ids = calloc(literals.count, sizeof *ids);
    hs_database_t *scanner = NULL;
    if (expressions && flags && ids) {
        for (uint32_t i = 0; i < literals.count; i++) {
            expressions[i] =
                (const char *)db->byte + db->literal[literals.first + i].expression.first;
            flags[i] = HS_FLAG_SINGLEMATCH;
            ids[i] = i;
        }
        hs_compile_error_t *fault = NULL;
        if (hs_compile_multi(expressions, flags, ids, literals.count, HS_MODE_BLOCK, NULL, &scanner,
                             &fault) != HS_SUCCESS) {
            snprintf(error, HOST_ERROR_SIZE, "Hyperscan cannot compile the rules' literals: %s",
                     fault->message);
            hs_free_compile_error(fault);
        }
    }
    free(expressions);
    free(flags);
    free(ids);
    return scanner;
}

static bool load_scanner(struct candidates *candidates, uint32_t number, struct counters *counters,
                         char error[HOST_ERROR_SIZE])
{
    const struct db_image *db = candidates->db;
    const struct db_group *group = &db->group[number];
    hs_database_t **scanner = &candidates->scanners[number];
    if (group->literals.count == 0)
        return true;
    if (hs_deserialize_database((const char *)db->byte + group->scanner.first, group->scanner.count,
                                scanner) == HS_SUCCESS &&
        hs_alloc_scratch(*scanner, &candidates->scratch) == HS_SUCCESS)
        return true;

    counters->scanner_rebuilds++;
    hs_free_database(*scanner);
    *scanner = compile_scanner(db, group->literals, error);
    return *scanner && hs_alloc_scratch(*scanner, &candidates->scratch) == HS_SUCCESS;
}

struct candidates *candidates_open(const struct db_image *db, struct counters *counters,
                                   char error[HOST_ERROR_SIZE])
{
    if (hs_valid_platform() != HS_SUCCESS) {
        snprintf(error, HOST_ERROR_SIZE, "this CPU lacks the instructions that Hyperscan needs");
        return NULL;
    }
    uint32_t words = db->rule_count / 64 + 1;
    struct candidates *candidates = calloc(1, sizeof *candidates + words * sizeof(uint64_t));
    if (!candidates)
        return NULL;
    candidates->db = db;
    candidates->words = words;
    for (uint32_t number = 0; number < DB_GROUPS; number++) {
        if (!load_scanner(candidates, number, counters, error)) {
            candidates_close(candidates);
            return NULL;
        }
    }
    return candidates;
}

void candidates_close(struct candidates *candidates)
{
    if (!candidates)
        return;
    for (uint32_t number = 0; number < DB_GROUPS; number++)
        hs_free_database(candidates->scanners[number]);
    hs_free_scratch(candidates->scratch);
    free(candidates);
}

static void add_rules(struct candidates *candidates, struct weir_span rules)
{
    DB_EACH (ref, candidates->db, rule_ref, rules)
        candidates->found[ref->rule / 64] |= UINT64_C(1) << ref->rule % 64;
}

static void add_slice(struct candidates *candidates, struct weir_span span, uint32_t value)
{
    const struct db_slice *slice = candidates->db->slice + span.first;
    if (span.count == 0 || value < slice->start)
        return;
    for (uint32_t left = span.count; left > 1; left -= left / 2)
        slice += slice[left / 2].start <= value ? left / 2 : 0;
    add_rules(candidates, slice->rules);
}

static void add_endpoint(struct candidates *candidates, const struct suspect *suspect,
                         const struct endpoint *endpoint)
{
    const struct db_address_index *index = candidates->db->address_index;
    if (suspect_is(suspect, WEIR_FACT_IPV6))
        add_slice(candidates, index->by_v6, endpoint->upper >> 32);
    else
        add_slice(candidates, index->by_v4, (uint32_t)endpoint->lower);
    add_slice(candidates, candidates->group->by_port, endpoint->port);
}

static int add_literal(unsigned id, unsigned long long from, unsigned long long to, unsigned flags,
                       void *context)
{
    (void)from, (void)to, (void)flags;
    struct candidates *candidates = context;
    struct weir_span literals = candidates->group->literals;
    if (id < literals.count)
        add_rules(candidates, candidates->db->literal[literals.first + id].rules);
    return 0;
}

static bool scan(struct candidates *candidates, const uint8_t *bytes, uint32_t length)
{
    const hs_database_t *scanner = candidates->scanners[candidates->group - candidates->db->group];
    return !scanner || length == 0 ||
           hs_scan(scanner, (const char *)bytes, length, 0, candidates->scratch, add_literal,
                   candidates) == HS_SUCCESS;
}

static bool window_ends_with_payload(const struct suspect *suspect, struct window window)
{
    const struct weir_host *header = &suspect->header;
    return suspect_is(suspect, WEIR_FACT_PAYLOAD_IS_NEW) &&
           header->payload_at == header->new_from &&
           header->payload_at + header->payload_length == header->window_to &&
           window.length >= header->payload_length;
}

bool candidates_find(struct candidates *candidates, const struct suspect *suspect,
                     struct window window)
{
    const struct weir_host *header = &suspect->header;
    candidates->group =
        &candidates->db->group[2 * suspect_protocol(suspect) + direction_of(header)];
    candidates->next_word = 0;
    add_rules(candidates, candidates->group->everywhere);
    add_endpoint(candidates, suspect, &suspect->source);
    add_endpoint(candidates, suspect, &suspect->destination);

    if (!scan(candidates, window.bytes, window.length))
        return false;
    if (suspect->views == WEIR_VIEW_STREAM || window_ends_with_payload(suspect, window))
        return true;
    return scan(candidates, suspect->frame + header->payload_offset, header->payload_length);
}

const struct db_rule *candidates_take(struct candidates *candidates)
{
    for (uint32_t word = candidates->next_word; word < candidates->words; word++) {
        uint64_t bits = candidates->found[word];
        if (bits) {
            candidates->found[word] = bits & (bits - 1);
            candidates->next_word = word;
            return &candidates->db->rule[64 * word + __builtin_ctzll(bits)];
        }
    }
    return NULL;
}
