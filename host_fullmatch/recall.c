#include "host_fullmatch/recall.h"

#include <assert.h>
#include <limits.h>

#include "host_fullmatch/views.h"

#define SET_BITS 8
#define WAYS 8
#define LOCATED_RULES 256u

/* All else that a scan's findings depend on. */
struct circumstances {
    uint32_t flow;
    uint32_t serial;
    uint32_t scanner; /* Each direction has its own. */
    uint32_t service;
    uint32_t stream_start; /* Each lap of a stream has its own. */
    uint32_t turn;
};

/* Of one window. */
struct memory {
    struct circumstances circumstances;
    uint32_t from;
    uint32_t to;
    struct finds finds;
};

struct tag {
    uint32_t direction; /* Of all flows. */
    uint32_t last_use;
};

/* A rule that a scan gave. */
struct located {
    uint64_t scan;
    struct find *find;
    uint32_t rule;
    uint32_t bit; /* In the find's `exhausted`. A literal's later rules have none. */
    struct whereabouts whereabouts;
};

struct recall {
    uint64_t scans;
    struct located located[LOCATED_RULES]; /* A rule may push out another. */
    struct tag tags[WAYS << SET_BITS];
    struct memory memories[WAYS << SET_BITS];
};

struct recall *recall_open(void)
{
    return calloc(1, sizeof(struct recall));
}

/* The direction's, or else the one that gives way to it. */
static struct memory *claim_memory(struct recall *recall, const struct weir_host *header)
{
    const struct tag new = {direction_number(header), ++recall->scans};
    struct tag *set = recall->tags + (size_t)WAYS * direction_hash(header, SET_BITS), *chosen = set;
    for (struct tag *tag = set; tag < set + WAYS && chosen->direction != new.direction; tag++)
        if (tag->direction == new.direction ||
            new.last_use - tag->last_use > new.last_use - chosen->last_use)
            chosen = tag;
    *chosen = new;
    return &recall->memories[chosen - recall->tags];
}

/* How many of the window's first bytes the memory covers. */
static uint32_t known_bytes(const struct memory *memory, const struct circumstances *circumstances,
                            const struct suspect *suspect, uint32_t from)
{
    uint32_t known = memory->to - from;
    bool holds = memcmp(&memory->circumstances, circumstances, sizeof *circumstances) == 0 &&
                 !memory->finds.overflowed && known <= memory->to - memory->from &&
                 (int32_t)(suspect->header.new_from - memory->to) >= 0;
    return holds ? known : 0;
}

/* Keeps the finds that may start in the first `known` bytes of the window [from, to). */
static void keep_finds(struct finds *finds, uint32_t from, uint32_t known, uint32_t to,
                       const struct lexicon *lexicon)
{
    uint32_t kept = 0;
    for (uint32_t i = 0; known > 0 && i < finds->count; i++) {
        struct find find = finds->all[i];
        if (find.last - from < known) {
            __builtin_prefetch(lexicon->db->rule_ref + find.rules.first);
            __builtin_prefetch(lexicon->footings + find.rules.first);
            find.first = find.first - from < known ? find.first : from;
            find.fresh = to;
            finds->all[kept++] = find;
        }
    }
    finds->count = kept;
    finds->overflowed = false;
}

static void add_rules(struct recall *recall, const struct lexicon *lexicon, struct find *find,
                      bool is_fresh, const struct scan *scan)
{
    const struct db_image *db = lexicon->db;
    for (uint32_t i = 0; i < find->rules.count; i++) {
        const struct db_rule_ref *ref = &db->rule_ref[find->rules.first + i];
        uint32_t bit = i < CHAR_BIT * sizeof bit ? 1u << i : 0;
        bool was_exhausted = find->exhausted & bit;
        if ((was_exhausted && !is_fresh) || !ref_fits(ref, scan->traits))
            continue;
        find->exhausted &= ~bit;
        rule_set_add_one(scan->found, db, ref->rule);
        const struct footing footing = lexicon->footings[find->rules.first + i];
        const struct whereabouts whereabouts = {
            footing.is_known ? footing.step : DB_NO_STEP,
            (was_exhausted ? find->fresh : find->first) - footing.offset,
            find->last - footing.offset,
        };
        recall->located[ref->rule % LOCATED_RULES] =
            (struct located){recall->scans, find, ref->rule, bit, whereabouts};
    }
}

void recall_scan(struct recall *recall, const struct lexicon *lexicon, uint32_t scanner,
                 const struct suspect *suspect, const struct scan *scan)
{
    const struct weir_host *header = &suspect->header;
    const struct circumstances circumstances = {
        header->flow,          header->flow_serial,  scanner,
        scan->traits->service, header->stream_start, header->turn_0,
    };
    struct memory *memory = claim_memory(recall, header);
    uint32_t from = header->window_to - scan->length;
    uint32_t known = RTE_MIN(known_bytes(memory, &circumstances, suspect, from), scan->length);
    uint32_t ending = RTE_MIN(scan->length, lexicon->volumes[scanner].longest_ending);
    uint32_t skipped =
        RTE_MIN(known - RTE_MIN(known, DB_LONGEST_LITERAL - 1), scan->length - ending);
    keep_finds(&memory->finds, from, known, header->window_to, lexicon);

    int64_t origins[MOST_ANCHORS + 1];
    assert(scan->origin_count <= RTE_DIM(origins));
    for (uint32_t i = 0; i < scan->origin_count; i++)
        origins[i] = scan->origins[i] - skipped;
    struct scan rest = *scan;
    rest.bytes += skipped;
    rest.length -= skipped;
    rest.origins = origins;
    rest.finds = &memory->finds;
    rest.position = from + skipped;
    scanners_scan(lexicon, scanner, &rest);

    struct find *finds = memory->finds.all;
    for (struct find *find = finds; find < finds + memory->finds.count; find++)
        add_rules(recall, lexicon, find, find->fresh != header->window_to, scan);

    memory->circumstances = circumstances;
    memory->from = from;
    memory->to = header->window_to;
}

/* NULL if it was pushed out, or came from elsewhere. */
static const struct located *located_rule(const struct recall *recall, uint32_t rule)
{
    const struct located *located = &recall->located[rule % LOCATED_RULES];
    return located->scan == recall->scans && located->rule == rule ? located : NULL;
}

const struct whereabouts *recall_whereabouts(const struct recall *recall, uint32_t rule)
{
    const struct located *located = located_rule(recall, rule);
    return located && located->whereabouts.step != DB_NO_STEP ? &located->whereabouts : NULL;
}

void recall_exhaust(struct recall *recall, uint32_t rule)
{
    const struct located *located = located_rule(recall, rule);
    if (located)
        located->find->exhausted |= located->bit;
}
