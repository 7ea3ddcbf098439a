#include "targets/dpdk/sieve_planes.h"

#ifdef __x86_64__
#include <stdlib.h>

/* Beyond this many planes for every byte, pairs are faster. */
#define MOST_USEFUL_PLANES 14
/* A literal for more ports than this counts as relevant to all. */
#define MOST_PORTS 64
/* A run of zeros leads to entry 0 of every table, and is commoner than any other bytes. */
#define WEIGHT_OF_ZEROS 16

#define MOST_BUCKETS (PLANES_IN_A_PART * PLANE_BUCKETS)

/* With so many literals, about one place in a thousand passes a plane in vain. */
static const uint32_t LITERALS_IN_A_PLANE[SIEVE_KEYS] = {256, 120, 48};

enum {
    EVERYWHERE, /* One for each service. An undecided flow's has the literals of all. */
    NEAR_A_START = EVERYWHERE + NIC_SERVICES,
    FIRST_PORT,
    PARTS = FIRST_PORT + PLANES_PORT_SLOTS
};

#define EVERY_SERVICE ((1u << NIC_SERVICES) - 1)
#define MOST_PARTS (MOST_PORTS + 1 + NIC_SERVICES)

static bool has_few_ports(const struct nic_port_range *ranges, uint32_t count)
{
    uint64_t ports = 0;

    for (uint32_t i = 0; i < count; i++)
        ports += (uint64_t)ranges[i].extent + 1;
    return ports && ports <= MOST_PORTS;
}

/* To a set, which stays full once it is. */
static void include(uint32_t *parts, uint32_t *count, uint32_t part)
{
    for (uint32_t i = 0; i < *count; i++)
        if (parts[i] == part)
            return;
    if (*count <= MOST_PORTS)
        parts[(*count)++] = part;
}

/* A bit for each service under which a flow can have those facts. */
static uint32_t services_with(uint32_t needs)
{
    return needs < NIC_MAY_CARRY ? EVERY_SERVICE
                                 : needs / NIC_MAY_CARRY | 1u << WEIR_SERVICE_UNKNOWN;
}

/* Writes the parts that a literal belongs in, and returns their number. */
static uint32_t parts_of(const struct sieve_purpose *purpose, const struct nic_literal *literal,
                         uint32_t parts[MOST_PARTS])
{
    const struct nic_relevance *relevance = purpose->tables->relevance + literal->relevance.first;
    uint32_t services = purpose->is_selective ? 0 : EVERY_SERVICE;
    uint32_t count = 0;

    for (uint32_t left = literal->relevance.count; left; left--, relevance++) {
        const struct nic_port_range *ranges = purpose->tables->port_range + relevance->ports.first;

        if (relevance->needs & purpose->lacks)
            continue;
        if (has_few_ports(ranges, relevance->ports.count)) {
            for (uint32_t i = 0; i < relevance->ports.count; i++)
                for (uint32_t step = 0; step <= ranges[i].extent; step++)
                    include(parts, &count, FIRST_PORT + (ranges[i].low + step) % PLANES_PORT_SLOTS);
        } else if (relevance->latest <= PLANES_STEP) {
            include(parts, &count, NEAR_A_START);
        } else {
            services |= services_with(relevance->needs);
        }
    }
    if (count > MOST_PORTS || services == EVERY_SERVICE) {
        services = EVERY_SERVICE;
        count = 0;
    }
    for (uint32_t service = 0; service < NIC_SERVICES; service++)
        if (services >> service & 1)
            parts[count++] = EVERYWHERE + service;
    return count;
}

static void count_planes(const uint32_t literals[SIEVE_KEYS], uint32_t planes[PLANE_KINDS])
{
    planes[FOR_LONG_KEYS] = planes[FOR_SHORTER_KEYS] = 0;
    for (enum sieve_key key = 0; key < SIEVE_KEYS; key++) {
        uint32_t needed = (literals[key] + LITERALS_IN_A_PLANE[key] - 1) / LITERALS_IN_A_PLANE[key];
        uint32_t *count = &planes[key != SIEVE_LONG];

        if (*count < needed)
            *count = needed < PLANES_IN_A_PART ? needed : PLANES_IN_A_PART;
    }
}

bool sieve_planes_suit(const struct sieve_purpose *purpose, struct sieve_literals literals)
{
    uint32_t everywhere[SIEVE_KEYS] = {0}, planes[PLANE_KINDS], parts[MOST_PARTS];

    for (uint32_t i = 0; i < literals.count; i++)
        for (uint32_t n = parts_of(purpose, literals.each[i], parts); n--;)
            everywhere[sieve_key_of(literals.each[i])] += parts[n] == EVERYWHERE;
    count_planes(everywhere, planes);
    return planes[FOR_LONG_KEYS] + planes[FOR_SHORTER_KEYS] <= MOST_USEFUL_PLANES &&
           __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vbmi") &&
           __builtin_cpu_supports("avx512vbmi2") && __builtin_cpu_supports("gfni");
}

/* How likely a place is to pass each table of a bucket, in entries. */
typedef float loads[PLANE_TABLES];

/* Gives the loads that a bucket would have with the literal, and returns how much more it would
 * pass. A table that hashes more bytes than the literal has must pass everything. */
static float weigh(const struct plane *plane, uint32_t bit, const int *entries, const loads before,
                   loads after)
{
    float passed = 1, would_pass = 1;

    for (uint32_t table = 0; table < PLANE_TABLES; table++) {
        int entry = entries[table];

        if (entry < 0)
            after[table] = PLANE_ENTRIES + WEIGHT_OF_ZEROS;
        else if (plane->tables[table][entry] & bit)
            after[table] = before[table];
        else
            after[table] = before[table] + (entry ? 1 : WEIGHT_OF_ZEROS);
        passed *= before[table];
        would_pass *= after[table];
    }
    return would_pass - passed;
}

static void add(struct plane *planes, uint32_t count, loads *buckets,
                const struct nic_literal *literal)
{
    enum sieve_key key = sieve_key_of(literal);
    enum plane_kind kind = key != SIEVE_LONG;
    uint32_t allowed = key == SIEVE_LONG   ? ~0u
                       : key == SIEVE_TINY ? PLANE_TINY_BUCKETS
                                           : ~PLANE_TINY_BUCKETS;
    uint8_t hashes[PLANE_TABLES];
    int entries[PLANE_TABLES];
    uint32_t best = 0;
    float least = __builtin_inff();
    loads after;

    sieve_planes_hash(sieve_window_of(literal), kind, hashes);
    for (uint32_t table = 0; table < PLANE_TABLES; table++)
        entries[table] = PLANE_SPANS[kind][table] <= literal->length ? hashes[table] : -1;
    for (uint32_t bucket = 0; bucket < count * PLANE_BUCKETS; bucket++) {
        uint32_t bit = 1u << bucket % PLANE_BUCKETS;
        float cost = weigh(&planes[bucket / PLANE_BUCKETS], bit, entries, buckets[bucket], after);

        if (bit & allowed && cost < least) {
            least = cost;
            best = bucket;
        }
    }

    struct plane *plane = &planes[best / PLANE_BUCKETS];
    uint32_t bit = 1u << best % PLANE_BUCKETS;
    weigh(plane, bit, entries, buckets[best], after);
    memcpy(buckets[best], after, sizeof after);
    for (uint32_t table = 0; table < PLANE_TABLES; table++) {
        if (entries[table] >= 0)
            plane->tables[table][entries[table]] |= bit;
        else
            for (uint32_t entry = 0; entry < PLANE_ENTRIES; entry++)
                plane->tables[table][entry] |= bit;
    }
}

static bool make_part(struct planes_part *part, struct sieve_literals literals)
{
    uint32_t by_key[SIEVE_KEYS] = {0};
    loads buckets[PLANE_KINDS][MOST_BUCKETS] = {0};

    if (!literals.count)
        return true;
    for (uint32_t i = 0; i < literals.count; i++)
        by_key[sieve_key_of(literals.each[i])]++;
    count_planes(by_key, part->counts);
    size_t size =
        (part->counts[FOR_LONG_KEYS] + part->counts[FOR_SHORTER_KEYS]) * sizeof(struct plane);
    if (!(part->planes = aligned_alloc(_Alignof(struct plane), size)))
        return false;
    memset(part->planes, 0, size);
    for (uint32_t i = 0; i < literals.count; i++) {
        enum plane_kind kind = sieve_key_of(literals.each[i]) != SIEVE_LONG;

        add(part->planes + kind * part->counts[FOR_LONG_KEYS], part->counts[kind], buckets[kind],
            literals.each[i]);
    }
    return true;
}

/* Fills `parts`, whose literals all lie in the array that it returns. Null without memory. */
static void *divide(const struct sieve_purpose *purpose, struct sieve_literals literals,
                    struct sieve_literals *parts)
{
    uint32_t its[MOST_PARTS], total = 0;

    for (uint32_t i = 0; i < literals.count; i++)
        for (uint32_t n = parts_of(purpose, literals.each[i], its); n--; total++)
            parts[its[n]].count++;
    const struct nic_literal **all = calloc(total + 1, sizeof(void *));
    if (!all)
        return NULL;
    total = 0;
    for (uint32_t part = 0; part < PARTS; part++) {
        parts[part].each = all + total;
        total += parts[part].count;
        parts[part].count = 0;
    }
    for (uint32_t i = 0; i < literals.count; i++)
        for (uint32_t n = parts_of(purpose, literals.each[i], its); n--;)
            parts[its[n]].each[parts[its[n]].count++] = literals.each[i];
    return all;
}

static struct sieve_planes *make_parts(const struct sieve_literals *parts)
{
    size_t count = 1;

    for (uint32_t part = FIRST_PORT; part < PARTS; part++)
        count += parts[part].count != 0;
    struct sieve_planes *planes = calloc(1, sizeof *planes + count * sizeof *planes->by_port);
    bool is_made = planes && make_part(&planes->near_a_start, parts[NEAR_A_START]);

    for (uint32_t service = 0; is_made && service < NIC_SERVICES; service++) {
        if (service && parts[EVERYWHERE + service].count == parts[EVERYWHERE].count)
            planes->everywhere[service] = planes->everywhere[0];
        else
            is_made = make_part(&planes->everywhere[service], parts[EVERYWHERE + service]);
    }
    for (uint32_t slot = 0; is_made && slot < PLANES_PORT_SLOTS; slot++) {
        if (parts[FIRST_PORT + slot].count) {
            planes->part_of_port[slot] = ++planes->port_parts;
            is_made = make_part(&planes->by_port[planes->port_parts], parts[FIRST_PORT + slot]);
        }
    }
    if (is_made)
        return planes;
    sieve_planes_free(planes);
    return NULL;
}

struct sieve_planes *sieve_planes_make(const struct sieve_purpose *purpose,
                                       struct sieve_literals literals)
{
    struct sieve_literals *parts = calloc(PARTS, sizeof *parts);
    void *all = parts ? divide(purpose, literals, parts) : NULL;
    struct sieve_planes *planes = all ? make_parts(parts) : NULL;

    free(all);
    free(parts);
    return planes;
}

void sieve_planes_free(struct sieve_planes *planes)
{
    if (!planes)
        return;
    for (uint32_t service = NIC_SERVICES; service--;)
        if (!service || planes->everywhere[service].planes != planes->everywhere[0].planes)
            free(planes->everywhere[service].planes);
    free(planes->near_a_start.planes);
    for (uint32_t part = 1; part <= planes->port_parts; part++)
        free(planes->by_port[part].planes);
    free(planes);
}
#endif
