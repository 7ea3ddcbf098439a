/* Usage: TABLES LITERALS CAPTURE ROUNDS. Times the TCP automaton, its sieves and Hyperscan on the
 * same literals and payloads, and prints a line of JSON for each kind of payload in each round. */
#include <hs.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "bench/payloads.h"
#include "microc/scan.h"
#include "microc/state.h"
#include "targets/dpdk/region.h"
#include "targets/dpdk/sieve.h"
#include "targets/hosted/tables.h"

#define CACHE_LINE 64
#define PREFETCH_DISTANCE 4096

enum engine {
    ONE_LANE,
    LANES,
    NARROW_SIEVE,
    SIEVE,
    HYPERSCAN,
    ENGINES
};

static struct weir_scan automaton;
static struct sieve *sieves[ENGINES];
static hs_database_t *database;
static hs_scratch_t *scratch;

/* When set, each engine marks the bytes at which a literal ends. */
static uint8_t *ends;

static void compile_hyperscan(const struct literals *literals)
{
    unsigned *flags = allocate(literals->count, sizeof *flags);
    unsigned *ids = allocate(literals->count, sizeof *ids);
    hs_compile_error_t *error;

    for (uint32_t i = 0; i < literals->count; i++) {
        flags[i] = HS_FLAG_CASELESS;
        ids[i] = i;
    }
    if (hs_compile_lit_multi(literals->texts, flags, ids, literals->lengths, literals->count,
                             HS_MODE_BLOCK, NULL, &database, &error))
        fail(error->message);
    if (hs_alloc_scratch(database, &scratch))
        fail("no scratch space for Hyperscan");
    free(flags);
    free(ids);
}

static int on_match(unsigned id, unsigned long long from, unsigned long long to, unsigned flags,
                    void *marks)
{
    (void)id, (void)from, (void)flags;
    if (marks)
        ((uint8_t *)marks)[to - 1] = 1;
    return 0;
}

static void scan_payload(enum engine engine, const uint8_t *bytes, uint32_t length, uint8_t *marks)
{
    static uint32_t hits[WEIR_MOST_HITS];
    struct weir_scan scan = automaton;

    if (engine == HYPERSCAN) {
        hs_scan(database, (const char *)bytes, length, 0, scratch, on_match, marks);
        return;
    }
    for (uint32_t at = 0; at < length; at += WEIR_PIECE) {
        uint32_t piece = WEIR_MIN(length - at, WEIR_PIECE);

        scan.next_hit = hits;
        if (engine == SIEVE || engine == NARROW_SIEVE)
            sieves_scan(sieves[engine], &scan, &(struct sieve_context){0}, bytes + at, piece);
        else if (engine == LANES)
            weir_scan_lanes(&scan, bytes + at, piece);
        else
            weir_scan_lane(&scan, bytes + at, 0, piece);
        for (const uint32_t *hit = hits; marks && hit < scan.next_hit; hit++)
            marks[at + WEIR_HIT_INDEX(*hit)] = 1;
    }
}

static double cpu_seconds(void)
{
    struct timespec now;

    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

/* Returns Gbit/s. */
static double scan_all(enum engine engine, const struct payloads *payloads)
{
    double start = cpu_seconds();
    size_t at = 0;

    for (size_t i = 0; i < payloads->count; at += payloads->lengths[i++]) {
        const uint8_t *bytes = payloads->bytes + at;
        uint32_t length = payloads->lengths[i];

        /* As the capture reader does, so that no engine waits for its input. */
        for (uint32_t line = 0; line < length; line += CACHE_LINE)
            __builtin_prefetch(bytes + PREFETCH_DISTANCE + line);
        scan_payload(engine, bytes, length, ends ? ends + at : NULL);
    }
    return 8e-9 * (double)payloads->size / (cpu_seconds() - start);
}

/* Speeds compare only if the engines find the same. Returns how many bytes end a literal. */
static size_t check_agreement(const struct payloads *payloads)
{
    uint8_t *marks[ENGINES];
    size_t count = 0;

    for (enum engine engine = 0; engine < ENGINES; engine++) {
        ends = marks[engine] = allocate(payloads->size, 1);
        scan_all(engine, payloads);
        if (memcmp(marks[0], ends, payloads->size) != 0)
            fail("the engines disagree");
    }
    for (size_t i = 0; i < payloads->size; i++)
        count += ends[i];
    for (enum engine engine = 0; engine < ENGINES; engine++)
        free(marks[engine]);
    ends = NULL;
    return count;
}

static void measure(const char *kind, struct payloads payloads, long rounds)
{
    size_t hits = check_agreement(&payloads);

    while (rounds--) {
        double rates[ENGINES];

        for (enum engine engine = 0; engine < ENGINES; engine++)
            rates[engine] = scan_all(engine, &payloads);
        printf("{\"payload\": \"%s\", \"bytes\": %zu, \"hits\": %zu, \"lane_count\": %d, "
               "\"one_lane\": %f, \"lanes\": %f, \"narrow_sieve\": %f, "
               "\"sieve\": %f, \"hyperscan\": %f}\n",
               kind, payloads.size, hits, WEIR_LANES, rates[ONE_LANE], rates[LANES],
               rates[NARROW_SIEVE], rates[SIEVE], rates[HYPERSCAN]);
    }
    free_payloads(&payloads);
}

int main(int count, char **arguments)
{
    static struct region image, text;
    static struct literals literals;
    struct nic_image tables;

    if (count != 5 || !region_load(&image, arguments[1]) || !region_load(&text, arguments[2]))
        fail("usage: scan_bench TABLES LITERALS CAPTURE ROUNDS");
    const char *fault = nic_tables_open(&tables, image.start, image.size);
    if (fault)
        fail(fault);
    /* The other engines look for every literal everywhere. */
    for (uint32_t i = 0; i < tables.relevance_count; i++)
        ((struct nic_relevance *)tables.relevance)[i] =
            (struct nic_relevance){.latest = UINT32_MAX};
    if (!sieves_make(&tables, &sieves[SIEVE]) ||
        !sieves_make_narrow(&tables, &sieves[NARROW_SIEVE]))
        fail("out of memory");
    const struct nic_group *group = &tables.group[NIC_TRANSPORT_TCP];
    automaton.transitions = tables.half + group->transitions.first;
    automaton.first_accepting = group->first_accepting;

    literals = split_literals(text.start, text.size);
    struct payloads near_misses = near_miss_payloads(&literals);
    compile_hyperscan(&literals);

    long rounds = strtol(arguments[4], NULL, 10);
    measure("real", real_payloads(arguments[3]), rounds);
    measure("random", random_payloads(), rounds);
    measure("near misses", near_misses, rounds);
    return EXIT_SUCCESS;
}
