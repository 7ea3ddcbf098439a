/* A pipeline's life, and the control thread's dealings with its workers. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <time.h>

#include "targets/dpdk/p4/state.h"

enum {
    /* About one burst. */
    POLLS_BEFORE_SLEEP = 2000,
    SLEEP_NANOSECONDS = 10000,
};

/* Zeros that take memory only where they are written, a small page at a time. */
static void *reserve(size_t size)
{
    void *start = mmap(NULL, size, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

    if (start == MAP_FAILED)
        return NULL;
    (void)madvise(start, size, MADV_NOHUGEPAGE);
    return start;
}

static bool make_cell_pools(struct p4_pipeline *pipeline)
{
    for (size_t i = 0; i < p4_program.table_count; i++) {
        struct p4_cell_pool *pool = &pipeline->cell_pools[i];

        if (!p4_program.tables[i].has_cells)
            continue;
        pool->spare = calloc(2 * p4_program.tables[i].size, sizeof *pool->spare);
        if (!pool->spare)
            return false;
    }
    return true;
}

struct p4_pipeline *p4_pipeline_create(void)
{
    struct p4_pipeline *pipeline = reserve(sizeof *pipeline);

    if (!pipeline)
        return NULL;
    pipeline->current = &pipeline->versions[0];
    if (!make_cell_pools(pipeline) || !p4_load_initial_entries(pipeline)) {
        p4_pipeline_destroy(pipeline);
        return NULL;
    }
    return pipeline;
}

void p4_pipeline_destroy(struct p4_pipeline *pipeline)
{
    if (!pipeline)
        return;

    struct p4_version *version = pipeline->current;

    for (size_t i = 0; i < P4_TABLE_SLOTS; i++) {
        p4_layer_free(&version->tables[i].base);
        p4_layer_free(&version->tables[i].recent);
        free(pipeline->cell_pools[i].spare);
    }
    for (size_t i = 0; i < P4_METER_SLOTS; i++)
        free(version->meters[i].items);
    free(version->replicas.items);
    while (pipeline->workers) {
        struct p4_worker *worker = pipeline->workers;

        pipeline->workers = worker->next;
        munmap(worker, sizeof *worker);
    }
    munmap(pipeline, sizeof *pipeline);
}

struct p4_worker *p4_pipeline_add_worker(struct p4_pipeline *pipeline)
{
    struct p4_worker *worker = reserve(sizeof *worker);

    if (!worker)
        return NULL;
    worker->pipeline = pipeline;
    /* Random numbers repeat from run to run, as all else does on a capture. */
    worker->random_state = pipeline->worker_count++;
    worker->next = pipeline->workers;
    pipeline->workers = worker;
    return worker;
}

const char *p4_report(struct p4_pipeline *pipeline, const struct p4_entry *entry, const char *error)
{
    if (entry->array)
        (void)snprintf(pipeline->error, sizeof pipeline->error, "%s: %s", entry->array->name,
                       error);
    else if (entry->table)
        (void)snprintf(pipeline->error, sizeof pipeline->error, "table %s: %s", entry->table->name,
                       error);
    else
        return error;
    return pipeline->error;
}

void p4_publish(struct p4_pipeline *pipeline, struct p4_version *next)
{
    pipeline->current = next;
    for (const struct p4_worker *worker = pipeline->workers; worker; worker = worker->next) {
        uint64_t seen = worker->crossings;

        for (unsigned polls = 0; seen % 2 == 1 && worker->crossings == seen; polls++)
            if (polls > POLLS_BEFORE_SLEEP)
                nanosleep(&(struct timespec){.tv_nsec = SLEEP_NANOSECONDS}, NULL);
    }
}

static size_t drain(struct p4_worker *worker, uint8_t *buffer, size_t capacity)
{
    uint64_t made = worker->digests_made;
    uint64_t taken = worker->digests_taken;
    size_t size = 0;

    for (; taken < made; taken++) {
        const struct p4_digest *digest = &worker->digests[taken % P4_DIGEST_SLOTS];

        if (digest->size > capacity - size)
            break;
        memcpy(buffer + size, digest->bytes, digest->size);
        size += digest->size;
    }
    if (size > 0)
        worker->digests_taken = taken;
    return size;
}

size_t p4_pipeline_take_digests(struct p4_pipeline *pipeline, uint8_t *buffer, size_t capacity)
{
    struct p4_worker *worker = pipeline->next_to_drain;
    size_t size = 0;

    for (size_t i = 0; i < pipeline->worker_count; i++, worker = worker->next) {
        if (!worker)
            worker = pipeline->workers;
        if (i == 0)
            pipeline->next_to_drain = worker->next;
        size += drain(worker, buffer + size, capacity - size);
    }
    return size;
}

struct p4_losses p4_pipeline_losses(const struct p4_pipeline *pipeline)
{
    struct p4_losses losses = {0};

    for (const struct p4_worker *worker = pipeline->workers; worker; worker = worker->next) {
        losses.digests += worker->lost_digests;
        losses.copies += worker->lost_copies;
    }
    return losses;
}
