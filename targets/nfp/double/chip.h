/* A test double of the chip: its memories, and threads that switch at every access to them.
 * "Sheet N" is line N of the fact sheet, agilio-sdk.md. */
#ifndef WEIR_DOUBLE_CHIP_H
#define WEIR_DOUBLE_CHIP_H

#include <pif_plugin.h>
#include <stdbool.h>
#include <stdio.h>

#include "targets/nfp/plugin/storage.h"

#define MOST_THREADS 312 /* Sheet 274. */
#define MOST_ISLANDS 7
#define FIRST_ISLAND 32 /* Sheet 273. */

/* NOLINTNEXTLINE(bugprone-macro-parentheses) */
#define DECLARE_SYMBOL(qualifiers, declaration) extern declaration;
WEIR_PRIVATE_SYMBOLS(DECLARE_SYMBOL)
WEIR_CONTROL_SYMBOLS(DECLARE_SYMBOL)
WEIR_CHIP_SYMBOLS(DECLARE_SYMBOL)
WEIR_ISLAND_SYMBOLS(DECLARE_SYMBOL)

enum region {
    CLS,
    CTM,
    IMEM,
    EMEM,
    REGION_COUNT
};

/* A symbol, or one part of a packet. */
struct area {
    const char *name;
    enum region region;
    uint8_t *start;
    size_t size;
    uint8_t *island_copies; /* Null if the chip has only one. */
    size_t unit; /* The size of the numbers that transfers take from it, if they are not bytes. */
    uint64_t accesses;
};

struct thread {
    uint32_t island;
    uint8_t *ctm_buffer;
    uint32_t ctm_number;
    uint8_t *front, *back; /* The frame's bytes in each of its two buffers. */
    size_t front_size, back_size;
    struct pif_headers headers;
    uint64_t nanoseconds;

    uint64_t waited;    /* Cycles. */
    uint64_t held_pool; /* Those of them with the block pool's lock, which all threads share. */
    uint64_t took_pool_at;
    uint32_t transfers_under_way;
};

extern struct thread *current;
extern struct thread threads[MOST_THREADS];

/* Ends the program: the plugin did what the card does not allow. */
__attribute__((noreturn, format(printf, 1, 2))) void violation(const char *format, ...);
#define REQUIRE(condition, ...) ((condition) ? (void)0 : violation(__VA_ARGS__))

uint32_t random_below(uint32_t limit);
void seed_random(uint32_t seed);
void fill_with_garbage(void *to, size_t size);

void memory_start(uint32_t islands, const uint32_t latencies[REGION_COUNT]);
/* Where the host writes `size` bytes of a symbol, named as the SDK's tools name it. */
uint8_t *memory_of_symbol(const char *name, size_t offset, size_t size);
/* Counts one access by the current thread, and says where its bytes are and how long it takes. */
struct access {
    const struct area *area;
    uint8_t *bytes;
    uint32_t cycles;
};
struct access memory_access(const void *address, size_t size);
void memory_forget_counts(void);
void memory_report(FILE *json);

void threads_start(uint32_t count, uint32_t islands);
/* Runs `work` on each of the first `count` of `chosen`, and returns when all have finished. */
void threads_run(struct thread *const *chosen, uint32_t count, void (*work)(void));
void threads_switch(void);
void threads_give_way(void);
/* Whether this is the current thread's stack or local memory. */
bool threads_own(const void *address);
uint64_t threads_switches(void);

#endif
