/* One packet thread's host. */
#include "host_fullmatch/worker.h"

#include <sched.h>

#include "host_fullmatch/slow_path/slow_path.h"
#include "p4src/constants.h"
#include "p4src/dpi_codec.h"

#define DEFAULT_PARSER_MIB 1024
#define DEFAULT_FRAGMENT_MIB 64
#define DEFAULT_OTHER_MIB 512

static size_t bytes_in(uint32_t mib, uint32_t otherwise)
{
    return (size_t)(mib ? mib : otherwise) << 20;
}

static void share_out_memory(struct host *host)
{
    struct allowances *memory = &host->counters.memory;
    size_t other = bytes_in(host->group->other_mib, DEFAULT_OTHER_MIB);

    memory->parsers.size = bytes_in(host->group->parser_mib, DEFAULT_PARSER_MIB);
    memory->fragments.size = bytes_in(host->group->fragment_mib, DEFAULT_FRAGMENT_MIB);
    memory->leads.size = other / 2;
    memory->parked.size = other / 4;
    memory->spent.size = other / 8;
    host->history = history_open(other / 8);
}

struct host *worker_open(const struct host_group_config *group, uint32_t worker, struct logs *logs)
{
    struct host *host = calloc(1, sizeof *host);
    if (!host)
        return NULL;
    host->group = group;
    pthread_mutex_init(&host->lock, NULL);
    share_out_memory(host);
    host->config.worker = worker;
    host->slow_path = slow_path_open(&host->config, &host->counters);
    host->eve = eve_open(group, worker, logs);
    host->inspector =
        inspector_open(&host->config, group->is_live, &host->flows, host->eve, &host->counters);

    struct sequencer *sequencer = &host->sequencer;
    sequencer->config = &host->config;
    sequencer->counters = &host->counters;
    sequencer->flows = &host->flows;
    sequencer->history = host->history;
    sequencer->inspector = host->inspector;
    TAILQ_INIT(&sequencer->fetching);
    sessions_open(&sequencer->sessions, host->inspector, &host->counters);
    if (host->history && host->slow_path && host->eve && host->inspector &&
        flows_open(&host->flows, group->flow_handles, &host->counters.memory.spent))
        return host;
    worker_close(host);
    return NULL;
}

void worker_close(struct host *host)
{
    if (!host)
        return;
    slow_path_close(host->slow_path);
    sequencer_close(&host->sequencer);
    pool_close(&host->sequencer.sessions.pool);
    eve_close(host->eve);
    inspector_close(host->inspector);
    history_close(host->history);
    flows_close(&host->flows);
    free(host);
}

void worker_pause(struct host *host)
{
    host->is_awaited = true;
    pthread_mutex_lock(&host->lock);
    host->is_awaited = false;
}

void worker_resume(struct host *host)
{
    pthread_mutex_unlock(&host->lock);
}

static void enter(struct host *host)
{
    if (!host->group->is_live)
        return;
    while (host->is_awaited)
        sched_yield();
    pthread_mutex_lock(&host->lock);
}

static void leave(struct host *host)
{
    if (host->group->is_live)
        pthread_mutex_unlock(&host->lock);
}

static void receive(struct host *host, const uint8_t *message, uint32_t length,
                    struct host_stamp stamp)
{
    if (length < WEIR_HOST_BYTES) {
        host->counters.malformed_messages++;
        return;
    }
    struct suspect suspect = {
        .stamp = stamp,
        .frame = message + WEIR_HOST_BYTES,
        .frame_length = length - WEIR_HOST_BYTES,
    };
    weir_host_read(&suspect.header, message);
    switch (suspect.header.kind) {
    case WEIR_KIND_SUSPECT:
        host->counters.suspects++;
        host->counters.unknown_generations +=
            !inspector_select(host->inspector, suspect.header.generation);
        suspect.origin = slow_path_origin(host->slow_path, suspect.header.parcel);
        if (suspect.header.flow >= host->flows.handles || !suspect_parse(&suspect)) {
            host->counters.malformed_messages++;
            suspect.header.failed |= WEIR_FAILED_RESOURCES;
        }
        sequencer_take_suspect(&host->sequencer, &suspect);
        break;
    case WEIR_KIND_FETCH:
        sequencer_take_reply(&host->sequencer, &suspect.header, suspect.frame,
                             suspect.frame_length);
        break;
    case WEIR_KIND_JUDGED:
        slow_path_take_judged(host->slow_path, &suspect.header, suspect.frame, suspect.frame_length,
                              stamp.nanoseconds);
        break;
    default:
        host->counters.malformed_messages++;
    }
}

void host_receive(struct host *host, const uint8_t *message, uint32_t length,
                  struct host_stamp stamp)
{
    enter(host);
    receive(host, message, length, stamp);
    leave(host);
}

void host_tick(struct host *host, uint64_t nanoseconds)
{
    enter(host);
    sequencer_tick(&host->sequencer, nanoseconds);
    slow_path_tick(host->slow_path, nanoseconds);
    sessions_tick(&host->sequencer.sessions, nanoseconds);
    leave(host);
}

void host_finish(struct host *host)
{
    enter(host);
    sequencer_finish(&host->sequencer);
    slow_path_flush(host->slow_path);
    sessions_finish(&host->sequencer.sessions);
    eve_flush(host->eve);
    leave(host);
}
