#include <malloc.h>
#include <string.h>

#include "targets/dpdk/live/thread.h"
#include "targets/dpdk/nic.h"
#include "targets/dpdk/sieve.h"
#include "targets/hosted/tables.h"

#define DIGEST_BYTES (256u << 10)

struct bank_change {
    uint32_t index;
    struct weir_bank bank;
};

static bool write_changes(void *subject, struct request *request)
{
    struct nic *nic = subject;
    const char *fault = p4_pipeline_load(nic->pipeline, request->data.start, request->data.size);

    nic->written_at = clock_read(CLOCK_MONOTONIC);
    if (!fault)
        return true;
    json_object_set_new(request->reply, "full",
                        json_boolean(strstr(fault, "more entries") || strstr(fault, "memory")));
    return request_refuse(request, "the P4 entries were refused: %s", fault);
}

static bool read_cells(void *subject, struct request *request)
{
    const struct nic *nic = subject;
    const char *fault = p4_pipeline_read(nic->pipeline, request->data.start, request->data.size,
                                         &request->answer, &request->answer_size);

    return !fault || request_refuse(request, "%s", fault);
}

static bool take_digests(void *subject, struct request *request)
{
    const struct nic *nic = subject;

    if (!request->answer && !(request->answer = malloc(DIGEST_BYTES)))
        return request_refuse(request, "no memory for digests");
    request->answer_size = p4_pipeline_take_digests(nic->pipeline, request->answer, DIGEST_BYTES);
    request->is_pending = !request->answer_size;
    return true;
}

static void change_bank(void *subject, void *argument)
{
    struct nic_core *core = subject;
    const struct bank_change *change = argument;

    core->engine.config.banks[change->index] = change->bank;
}

/* Each worker makes the change between packets, so afterwards none reads the old images. */
static void replace_bank(struct nic *nic, struct bank_change change, struct nic_bank replacement)
{
    for (uint32_t i = 0; i < nic->core_count; i++)
        thread_visit(nic->cores[i].thread, change_bank, &nic->cores[i], &change);
    nic_release_bank(&nic->banks[change.index]);
    nic->banks[change.index] = replacement;
}

static bool load_bank(void *subject, struct request *request)
{
    const uint8_t *data = request->data.start;
    uint64_t generation, tables_size, classifiers_at;

    if (!request_number(request, "generation", UINT8_MAX, &generation) ||
        !request_number(request, "classifiers_at", request->data.size, &classifiers_at) ||
        !request_number(request, "tables_size", classifiers_at, &tables_size))
        return false;
    struct bank_change change = {.index = generation % 2};
    const char *fault = weir_bank_open(&change.bank, data, tables_size, data + classifiers_at,
                                       request->data.size - classifiers_at);
    if (fault)
        return request_refuse(request, "the NIC's tables are damaged: %s", fault);
    struct sieve *sieves;
    if (!sieves_make(&change.bank.tables, &sieves))
        return request_refuse(request, "no memory for the NIC's tables");
    change.bank.sieves = sieves;
    replace_bank(subject, change, (struct nic_bank){request->data, sieves, generation});
    request->data = (struct region){0};
    return true;
}

static bool free_bank(void *subject, struct request *request)
{
    struct nic *nic = subject;
    uint64_t generation;

    if (!request_number(request, "generation", UINT8_MAX, &generation))
        return false;
    if (nic->banks[generation % 2].generation == generation)
        replace_bank(nic, (struct bank_change){.index = generation % 2}, (struct nic_bank){0});
    p4_pipeline_tidy(nic->pipeline);
    malloc_trim(0);
    return true;
}

static bool list_flows(void *subject, struct request *request)
{
    uint64_t limit;

    return request_number(request, "limit", INT64_MAX, &limit) &&
           (!json_object_set_new(request->reply, "flows", nic_list_flows(subject, limit)) ||
            request_refuse(request, "no memory to list the flows"));
}

const struct command NIC_COMMANDS[] = {
    {"write", write_changes},
    {"read", read_cells},
    {"take_digests", take_digests},
    {"load_bank", load_bank},
    {"free_bank", free_bank},
    {"flows", list_flows},
    {0},
};
