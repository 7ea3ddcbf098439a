/* Workers run while another thread loads. Sanitizers see any use of what a load has freed. */
#include <pthread.h>
#include <sched.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "p4src/constants.h"
#include "p4src/ids.p4"
#include "targets/dpdk/p4/pipeline.h"
#include "tests/p4/entry_bytes.h"

enum {
    WORKERS = 2,
    LOADS = 400,
    /* Enough that most loads only add to the recent rows. */
    BYSTANDERS = 1000,
    ENTRY_BYTES = 32,
    SOURCE_AT = 26,
    /* The one entry that moves is at one of these addresses, and the bystanders lie above. */
    PLACES = 8,
};

struct observer {
    pthread_t thread;
    struct p4_worker *worker;
    _Atomic uint32_t newest;
    unsigned faults;
};

void p4_extern_weir_dpi(void *context, struct weir_dpi_request *request, struct weir_host *host,
                        struct weir_dpi_result *result)
{
    (void)host;
    *(uint32_t *)context = request->source_groups;
    *result = (struct weir_dpi_result){.next = WEIR_NEXT_POLICY};
}

static uint32_t groups_of(struct p4_worker *worker, uint32_t source)
{
    uint8_t frame[64] = {
        [12] = 0x08, [14] = 0x45, [17] = 50, [23] = WEIR_PROTOCOL_TCP, [46] = 0x50};
    uint32_t groups = 0;

    put(frame + SOURCE_AT, source, 4);
    p4_worker_run(worker, 0, frame, sizeof frame, 0, &groups);
    return groups;
}

/* The moving entry is always in exactly one place, and never gets older. */
static void *observe(void *argument)
{
    struct observer *observer = argument;

    while (observer->newest < LOADS) {
        uint32_t found = 0;
        uint32_t load = 0;

        p4_worker_enter(observer->worker);
        for (uint32_t place = 0; place < PLACES; place++) {
            uint32_t groups = groups_of(observer->worker, place);

            found += groups != 0;
            load |= groups;
        }
        observer->faults += found != 1 || load < observer->newest;
        observer->faults += groups_of(observer->worker, PLACES + load) != UINT32_MAX;
        p4_worker_leave(observer->worker);
        observer->newest = observer->faults ? LOADS : load;
        sched_yield();
    }
    return NULL;
}

static uint8_t *put_entry(uint8_t *at, uint32_t address, uint32_t groups)
{
    at = put_head(at, TABLE_SOURCE_GROUPS_V4, ACTION_SET_SOURCE_GROUPS, P4_SET);
    return put(put_group_key(at, address, UINT32_MAX), groups, 4);
}

static void a_load_is_seen_whole_or_not_at_all(void **state)
{
    static uint8_t changes[(BYSTANDERS + 1) * ENTRY_BYTES];
    struct p4_pipeline *pipeline = p4_pipeline_create();
    struct observer observers[WORKERS] = {0};
    uint8_t *end = put_entry(changes, 1, 1);

    (void)state;
    assert_non_null(pipeline);
    for (uint32_t i = 0; i < BYSTANDERS; i++)
        end = put_entry(end, PLACES + i, UINT32_MAX);
    assert_null(p4_pipeline_load(pipeline, changes, end - changes));
    for (size_t i = 0; i < WORKERS; i++) {
        observers[i].worker = p4_pipeline_add_worker(pipeline);
        assert_int_equal(pthread_create(&observers[i].thread, NULL, observe, &observers[i]), 0);
    }

    for (uint32_t load = 2; load <= LOADS; load++) {
        end = put_head(changes, TABLE_SOURCE_GROUPS_V4, 0, P4_DELETE);
        end = put_entry(put_group_key(end, (load - 1) % PLACES, UINT32_MAX), load % PLACES, load);
        assert_null(p4_pipeline_load(pipeline, changes, end - changes));
        /* Keeps the workers from missing all the loads on a busy machine. */
        while (load % 4 == 0 && observers[load / 4 % WORKERS].newest < load)
            sched_yield();
    }
    for (size_t i = 0; i < WORKERS; i++) {
        assert_int_equal(pthread_join(observers[i].thread, NULL), 0);
        assert_int_equal(observers[i].faults, 0);
    }
    p4_pipeline_destroy(pipeline);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_load_is_seen_whole_or_not_at_all)};

    return cmocka_run_group_tests(tests, NULL, NULL);
}
