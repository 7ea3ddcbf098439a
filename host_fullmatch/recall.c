#include "host_fullmatch/recall.h"

#include <assert.h>

#include "host_fullmatch/views.h"

#define ORDER 10

/* A shorter window is scanned again in less time than its memory takes to fetch. */
#define LEAST_BYTES 512u

/* No stream gets round its 2^32 positions in this time. */
#define MOST_NANOSECONDS 100000000u

/* All else that a scan's findings depend on. */
struct circumstances {
    uint32_t flow;
    uint32_t serial;
    uint32_t scanner; /* Each direction has its own. */
    uint32_t service;
    uint32_t stream_start;
    uint32_t turn;
};

/* Of one window. */
struct memory {
    struct circumstances circumstances;
    uint64_t nanoseconds;
    uint32_t from;
    uint32_t to;
    struct finds finds;
};

struct recall {
    struct memory memories[1u << ORDER];
};

struct recall *recall_open(void)
{
    return calloc(1, sizeof(struct recall));
}

/* How many of the window's first bytes the memory covers. */
static uint32_t known_bytes(const struct memory *memory, const struct circumstances *circumstances,
                            const struct suspect *suspect, uint32_t from)
{
    uint32_t known = memory->to - from;
    bool holds = memcmp(&memory->circumstances, circumstances, sizeof *circumstances) == 0 &&
                 suspect->stamp.nanoseconds - memory->nanoseconds < MOST_NANOSECONDS &&
                 memory->finds.count <= MOST_FINDS && known <= memory->to - memory->from &&
                 (int32_t)(suspect->header.new_from - memory->to) >= 0;
    return holds ? known : 0;
}

/* Keeps the finds that start in `length` bytes from `from`, and adds their rules. */
static void bring_back(struct finds *finds, uint32_t from, uint32_t length,
                       const struct db_image *db, const struct scan *scan)
{
    uint32_t kept = 0;
    for (uint32_t i = 0; i < finds->count; i++) {
        if (finds->all[i].position - from < length) {
            __builtin_prefetch(db->rule_ref + finds->all[i].rules.first);
            finds->all[kept++] = finds->all[i];
        }
    }
    finds->count = kept;
    for (uint32_t i = 0; i < kept; i++)
        rule_set_add(scan->found, db, finds->all[i].rules, scan->traits);
}

void recall_scan(struct recall *recall, const struct lexicon *lexicon, uint32_t scanner,
                 const struct suspect *suspect, const struct scan *scan)
{
    if (scan->length < LEAST_BYTES) {
        scanners_scan(lexicon, scanner, scan);
        return;
    }
    const struct weir_host *header = &suspect->header;
    const struct circumstances circumstances = {
        header->flow,          header->flow_serial,  scanner,
        scan->traits->service, header->stream_start, header->turn_0,
    };
    uint32_t fibonacci_hash = (2 * header->flow + direction_of(header)) * 0x9e3779b9u;
    struct memory *memory = &recall->memories[fibonacci_hash >> (32 - ORDER)];
    uint32_t from = header->window_to - scan->length;
    uint32_t known = RTE_MIN(known_bytes(memory, &circumstances, suspect, from), scan->length);
    uint32_t skipped = known - RTE_MIN(known, lexicon->volumes[scanner].overlap);
    if (skipped > 0)
        bring_back(&memory->finds, from, known, lexicon->db, scan);
    else
        memory->finds.count = 0;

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

    memory->circumstances = circumstances;
    memory->nanoseconds = suspect->stamp.nanoseconds;
    memory->from = from;
    memory->to = header->window_to;
}
