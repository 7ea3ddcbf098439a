#include "host_fullmatch/scanners.h"

#include <hs.h>
#include <stdio.h>

struct automata {
    const struct db_image *db;
    hs_scratch_t *scratch; /* Large enough for all, and only ever copied. */
    hs_database_t *all[];  /* NULL for one without literals. */
};

struct scanners {
    const struct db_image *db;
    struct rule_set *found;
    hs_scratch_t *scratch;
    struct weir_span literals; /* Of the scan that is running, as is `service`. */
    uint32_t service;
    hs_database_t *const *all;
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

static bool load_scanner(struct automata *automata, uint32_t number, struct counters *counters,
                         char error[HOST_ERROR_SIZE])
{
    const struct db_image *db = automata->db;
    const struct db_scanner *record = &db->scanner[number];
    hs_database_t **scanner = &automata->all[number];
    if (record->literals.count == 0)
        return true;
    if (hs_deserialize_database((const char *)db->byte + record->compiled.first,
                                record->compiled.count, scanner) == HS_SUCCESS &&
        hs_alloc_scratch(*scanner, &automata->scratch) == HS_SUCCESS)
        return true;

    counters->scanner_rebuilds++;
    hs_free_database(*scanner);
    *scanner = compile_scanner(db, record->literals, error);
    return *scanner && hs_alloc_scratch(*scanner, &automata->scratch) == HS_SUCCESS;
}

struct automata *automata_open(const struct db_image *db, struct counters *counters,
                               char error[HOST_ERROR_SIZE])
{
    if (hs_valid_platform() != HS_SUCCESS) {
        snprintf(error, HOST_ERROR_SIZE, "this CPU lacks the instructions that Hyperscan needs");
        return NULL;
    }
    struct automata *automata = calloc(1, sizeof *automata + db->scanner_count * sizeof(void *));
    if (!automata)
        return NULL;
    automata->db = db;
    for (uint32_t number = 0; number < db->scanner_count; number++) {
        if (!load_scanner(automata, number, counters, error)) {
            automata_close(automata);
            return NULL;
        }
    }
    return automata;
}

void automata_close(struct automata *automata)
{
    if (!automata)
        return;
    for (uint32_t number = 0; number < automata->db->scanner_count; number++)
        hs_free_database(automata->all[number]);
    hs_free_scratch(automata->scratch);
    free(automata);
}

struct scanners *scanners_open(const struct automata *automata, struct rule_set *found)
{
    struct scanners *scanners = malloc(sizeof *scanners);
    if (!scanners)
        return NULL;
    *scanners = (struct scanners){.db = automata->db, .all = automata->all, .found = found};
    if (!automata->scratch || hs_clone_scratch(automata->scratch, &scanners->scratch) == HS_SUCCESS)
        return scanners;
    free(scanners);
    return NULL;
}

void scanners_close(struct scanners *scanners)
{
    if (scanners)
        hs_free_scratch(scanners->scratch);
    free(scanners);
}

static int add_literal(unsigned id, unsigned long long from, unsigned long long to, unsigned flags,
                       void *context)
{
    (void)from, (void)to, (void)flags;
    struct scanners *scanners = context;
    const struct db_image *db = scanners->db;
    if (id < scanners->literals.count)
        rule_set_add(scanners->found, db, db->literal[scanners->literals.first + id].rules,
                     scanners->service);
    return 0;
}

bool scanners_scan(struct scanners *scanners, uint32_t scanner, uint32_t service,
                   const uint8_t *bytes, uint32_t length)
{
    scanners->literals = scanners->db->scanner[scanner].literals;
    scanners->service = service;
    return !scanners->all[scanner] || length == 0 ||
           hs_scan(scanners->all[scanner], (const char *)bytes, length, 0, scanners->scratch,
                   add_literal, scanners) == HS_SUCCESS;
}
