#include "host_fullmatch/recall.h"

#include <assert.h>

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
    uint32_t settled_facts; /* Those under which its rules were all searched, or none. */
    struct finds finds;
};

struct tag {
    uint32_t direction; /* Of all flows. */
    uint32_t last_use;
};

struct located {
    uint64_t scan;
    uint32_t rule;
    struct whereabouts whereabouts;
};

struct recall {
    uint64_t scans;
    struct memory *latest;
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

/* Keeps the finds that may start in `length` bytes from `from`. */
static void keep_finds(struct finds *finds, uint32_t from, uint32_t length,
                       const struct lexicon *lexicon)
{
    uint32_t kept = 0;
    for (uint32_t i = 0; length > 0 && i < finds->count; i++) {
        struct find find = finds->all[i];
        if (find.last - from < length) {
            __builtin_prefetch(lexicon->db->rule_ref + find.rules.first);
            __builtin_prefetch(lexicon->footings + find.rules.first);
            find.first = find.first - from < length ? find.first : from;
            finds->all[kept++] = find;
        }
    }
    finds->count = kept;
    finds->overflowed = false;
}

/* Adds the find's rules, but for those whose matches would lie wholly in the window's first
 * `settled` bytes. The window starts at `from`. */
static void add_rules(struct recall *recall, const struct lexicon *lexicon, struct find find,
                      uint32_t from, int64_t settled, const struct scan *scan)
{
    const struct db_image *db = lexicon->db;
    DB_EACH (ref, db, rule_ref, find.rules) {
        if (!ref_fits(ref, scan->traits))
            continue;
        const struct footing footing = lexicon->footings[ref - db->rule_ref];
        int64_t first = (int64_t)(find.first - from) - footing.offset;
        int64_t last = (int64_t)(find.last - from) - footing.offset;
        if (footing.reach)
            first = RTE_MAX(first, settled - footing.reach + 1);
        if (first > last)
            continue;
        rule_set_add_one(scan->found, db, ref->rule);
        if (footing.is_known)
            recall->located[ref->rule % LOCATED_RULES] = (struct located){
                recall->scans, ref->rule, {footing.step, from + first, from + last}};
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
    struct memory *memory = recall->latest = claim_memory(recall, header);
    uint32_t from = header->window_to - scan->length;
    uint32_t known = RTE_MIN(known_bytes(memory, &circumstances, suspect, from), scan->length);
    uint32_t skipped = known - RTE_MIN(known, lexicon->volumes[scanner].overlap);
    keep_finds(&memory->finds, from, skipped > 0 ? known : 0, lexicon);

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

    uint32_t settled = header->facts & ~memory->settled_facts ? 0 : known;
    for (uint32_t i = 0; i < memory->finds.count; i++)
        add_rules(recall, lexicon, memory->finds.all[i], from, settled, scan);

    memory->settled_facts = 0;
    memory->circumstances = circumstances;
    memory->from = from;
    memory->to = header->window_to;
}

const struct whereabouts *recall_whereabouts(const struct recall *recall, uint32_t rule)
{
    const struct located *located = &recall->located[rule % LOCATED_RULES];
    return located->scan == recall->scans && located->rule == rule ? &located->whereabouts : NULL;
}

void recall_settle(struct recall *recall, const struct suspect *suspect)
{
    recall->latest->settled_facts = suspect->header.facts;
}
