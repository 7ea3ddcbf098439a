#include "host_fullmatch/host.h"

#include <stdio.h>
#include <stdlib.h>

#include "host_fullmatch/sequencer.h"
#include "host_fullmatch/slow_path/slow_path.h"
#include "p4src/constants.h"
#include "p4src/dpi_codec.h"

struct host {
    struct host_config config;
    struct db_image db;
    struct counters counters;
    struct flows flows;
    struct history *history;
    struct eve *eve;
    struct inspector *inspector;
    struct slow_path *slow_path;
    struct sequencer sequencer;
};

static bool open_parts(struct host *host, char error[HOST_ERROR_SIZE])
{
    const struct host_config *config = &host->config;
    if (config->flow_handles == 0 || config->largest_body == 0) {
        snprintf(error, HOST_ERROR_SIZE, "the host needs flow handles, and a link that takes data");
        return false;
    }
    const char *fault = database_open(&host->db, config->database, config->database_size);
    if (fault) {
        snprintf(error, HOST_ERROR_SIZE, "the host database is damaged: %s", fault);
        return false;
    }
    host->history = history_open();
    host->slow_path = slow_path_open(config, &host->counters);
    if (!host->history || !host->slow_path || !flows_open(&host->flows, config->flow_handles))
        return false;
    host->eve = eve_open(&host->db, config, error);
    if (!host->eve)
        return false;
    host->inspector = inspector_open(&host->db, &host->flows, host->eve, &host->counters, error);
    return host->inspector != NULL;
}

struct host *host_open(const struct host_config *config, char error[HOST_ERROR_SIZE])
{
    /* The parts overwrite this when they fail for another cause. */
    snprintf(error, HOST_ERROR_SIZE, "there is not enough memory for the host matcher");
    struct host *host = calloc(1, sizeof *host);
    if (!host)
        return NULL;
    host->config = *config;
    host->sequencer.config = &host->config;
    host->sequencer.counters = &host->counters;
    host->sequencer.flows = &host->flows;
    if (!open_parts(host, error)) {
        host_close(host, error);
        return NULL;
    }
    host->sequencer.history = host->history;
    host->sequencer.inspector = host->inspector;
    sessions_open(&host->sequencer.sessions, host->inspector, &host->counters);
    error[0] = '\0';
    return host;
}

void host_receive(struct host *host, const uint8_t *message, uint32_t length,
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
        suspect.origin = slow_path_origin(host->slow_path, suspect.header.parcel);
        if (suspect.header.flow >= host->config.flow_handles || !suspect_parse(&suspect)) {
            host->counters.malformed_messages++;
            suspect.header.failed = true;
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

void host_finish(struct host *host)
{
    slow_path_flush(host->slow_path);
    sessions_finish(&host->sequencer.sessions);
}

void host_report(const struct host *host, json_t *stats)
{
    json_t *counters = json_object();
#define REPORT(name) json_object_set_new(counters, #name, json_integer(host->counters.name));
    HOST_COUNTERS(REPORT)
#undef REPORT
    json_object_set_new(stats, "host", counters);
    json_object_set_new(stats, "alerts", eve_tally(host->eve));
}

bool host_close(struct host *host, char error[HOST_ERROR_SIZE])
{
    slow_path_close(host->slow_path);
    sequencer_close(&host->sequencer);
    bool all_written = !host->eve || eve_close(host->eve, error);
    inspector_close(host->inspector);
    history_close(host->history);
    flows_close(&host->flows);
    free(host);
    return all_written;
}
