/* What a thread may touch, in which region that is, and how often it was touched. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "targets/nfp/double/chip.h"

/* Filling all of a large symbol would cost more than the run. */
#define MOST_GARBAGE (1u << 20)

#define SYMBOL(symbol, where, ...)                                                                \
    {                                                                                             \
        .name = "_" #symbol, .region = where, .start = (uint8_t *)&symbol, .size = sizeof symbol, \
        __VA_ARGS__                                                                               \
    }

/* The first two stand for the parts of the current thread's packet. */
static struct area areas[] = {
    {.name = "packet_front", .region = CTM},
    {.name = "packet_back", .region = EMEM},
    SYMBOL(weir_cls_rows, CLS, .unit = 2),
    SYMBOL(weir_ctm_rows, CTM, .unit = 2),
    SYMBOL(weir_imem_rows, IMEM, .unit = 2),
    SYMBOL(weir_tables, EMEM, .unit = 2),
    SYMBOL(weir_flows, EMEM, ),
    SYMBOL(weir_blocks, EMEM, ),
    SYMBOL(weir_buckets, EMEM, ),
    SYMBOL(weir_engine, IMEM, ),
    SYMBOL(weir_scratch, IMEM, ),
    SYMBOL(weir_control, IMEM, .unit = 4),
    SYMBOL(weir_firmware, IMEM, ),
};
#define FIRST_SYMBOL (areas + 2)
#define AREAS_END (areas + sizeof areas / sizeof *areas)

static uint32_t island_count;
static uint32_t latency[REGION_COUNT];

void memory_start(uint32_t islands, const uint32_t latencies[REGION_COUNT])
{
    island_count = islands;
    memcpy(latency, latencies, sizeof latency);
    for (struct area *area = FIRST_SYMBOL; area < AREAS_END; area++) {
        /* Sheet 252: an island's copy holds only what the host wrote to that island. */
        if (area->region <= CTM) {
            area->island_copies = malloc(islands * area->size);
            REQUIRE(area->island_copies, "no memory for %s", area->name);
            fill_with_garbage(area->island_copies, islands * area->size);
        } else if (area->start != (void *)&weir_control && area->start != (void *)&weir_firmware) {
            fill_with_garbage(area->start, WEIR_MIN(area->size, MOST_GARBAGE));
        }
    }
}

uint8_t *memory_of_symbol(const char *name, size_t offset, size_t size)
{
    char *rest = NULL;
    bool has_island = name[0] == 'i';
    size_t island = has_island ? strtoul(name + 1, &rest, 10) - FIRST_ISLAND : 0;

    for (struct area *area = FIRST_SYMBOL; area < AREAS_END; area++) {
        if (strcmp(area->name, has_island ? rest + (*rest == '.') : name) != 0 ||
            has_island != (area->island_copies != NULL) || island >= island_count)
            continue;
        REQUIRE(offset <= area->size && size <= area->size - offset, "%s is too small", name);
        return (has_island ? area->island_copies + island * area->size : area->start) + offset;
    }
    violation("there is no symbol %s (sheet 252)", name);
}

struct access memory_access(const void *address, size_t size)
{
    areas[0].start = current->front;
    areas[0].size = current->front_size;
    areas[1].start = current->back;
    areas[1].size = current->back_size;

    for (struct area *area = areas; area < AREAS_END; area++) {
        size_t offset = (uintptr_t)address - (uintptr_t)area->start;
        uint8_t *start = area->start;

        if (offset >= area->size)
            continue;
        REQUIRE(size <= area->size - offset, "an access runs past the end of %s%s", area->name,
                area == areas ? " (sheet 89, 174)" : "");
        if (area->island_copies)
            start = area->island_copies + current->island * area->size;
        area->accesses++;
        return (struct access){area, start + offset, latency[area->region]};
    }
    violation("an access outside the symbols and the thread's own frame (sheet 174)");
}

void memory_forget_counts(void)
{
    for (struct area *area = areas; area < AREAS_END; area++)
        area->accesses = 0;
    for (int i = 0; i < MOST_THREADS; i++)
        threads[i].waited = threads[i].held_pool = 0;
}

void memory_report(FILE *json)
{
    static const char *const names[REGION_COUNT] = {"cls", "ctm", "imem", "emem"};
    uint64_t waited = 0;
    uint64_t held_pool = 0;

    for (int i = 0; i < MOST_THREADS; i++) {
        waited += threads[i].waited;
        held_pool += threads[i].held_pool;
    }
    fprintf(json, "\"pool_lock_cycles\": %" PRIu64 ", ", held_pool);
    fprintf(json, "\"waited_cycles\": %" PRIu64 ", \"areas\": [", waited);
    for (const struct area *area = areas; area < AREAS_END; area++)
        fprintf(json, "%s[\"%s\", \"%s\", %" PRIu64 "]", area == areas ? "" : ", ",
                area->name + (area->name[0] == '_'), names[area->region], area->accesses);
    fputs("]", json);
}
