#include "targets/dpdk/survey.h"

#include <errno.h>
#include <inttypes.h>
#include <rte_common.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "dfa_compiler/inspection.h"
#include "p4src/constants.h"
#include "p4src/dpi_codec.h"
#include "targets/dpdk/complain.h"
#include "targets/dpdk/stats.h"

#define PAGE_BYTES 4096u
#define SAMPLE_PAGES 4096u

/* The payloads are joined and cut into pages, of which the sample is a reservoir. */
struct survey {
    json_t *reasons;
    unsigned short seed[3];
    uint64_t bytes_seen;
    uint64_t page; /* Where the current one goes; beyond the sample if nowhere. */
    uint8_t sample[SAMPLE_PAGES][PAGE_BYTES];
};

struct survey *survey_open(void)
{
    struct survey *survey = calloc(1, sizeof *survey);

    if (survey && (survey->reasons = json_object()))
        return survey;
    free(survey);
    complain("out of memory");
    return NULL;
}

void survey_close(struct survey *survey)
{
    if (survey)
        json_decref(survey->reasons);
    free(survey);
}

static void sample(struct survey *survey, const uint8_t *bytes, uint32_t length)
{
    while (length) {
        uint64_t pages_seen = survey->bytes_seen / PAGE_BYTES;
        uint32_t at = survey->bytes_seen % PAGE_BYTES;
        uint32_t run = RTE_MIN(length, PAGE_BYTES - at);

        if (at == 0)
            survey->page = pages_seen < SAMPLE_PAGES
                               ? pages_seen
                               : (uint64_t)(erand48(survey->seed) * (double)(pages_seen + 1));
        if (survey->page < SAMPLE_PAGES)
            memcpy(&survey->sample[survey->page][at], bytes, run);
        survey->bytes_seen += run;
        bytes += run;
        length -= run;
    }
}

/* A parser's bytes would go to the host whatever rule they also hit. */
static json_t *reason_for(const struct survey *survey, const struct weir_host *header)
{
    char name[32];

    if (header->kind != WEIR_KIND_SUSPECT)
        return stats_section(survey->reasons, header->kind == WEIR_KIND_FETCH ? "fetch" : "layer");
    if (header->views & WEIR_VIEW_PROTOCOL)
        (void)snprintf(name, sizeof name, "service %u", header->service);
    else if (header->cause)
        (void)snprintf(name, sizeof name, "sid %" PRIu32, header->cause);
    else
        return stats_section(survey->reasons, "other");
    return stats_section(survey->reasons, name);
}

void survey_note(struct survey *survey, const uint8_t *message, uint32_t length)
{
    struct weir_host header;

    if (length < WEIR_HOST_BYTES)
        return;
    weir_host_read(&header, message);

    json_t *reason = reason_for(survey, &header);
    stats_add(reason, "packets", 1);
    stats_add(reason, "bytes", length);

    uint32_t start = WEIR_HOST_BYTES + header.payload_offset;
    if (header.kind == WEIR_KIND_SUSPECT && start + header.payload_length <= length)
        sample(survey, message + start, header.payload_length);
}

bool survey_report(const struct survey *survey, json_t *stats, const char *sample_path)
{
    size_t size = RTE_MIN(survey->bytes_seen, sizeof survey->sample);
    FILE *file = fopen(sample_path, "wb");
    bool is_written = file && fwrite(survey->sample, 1, size, file) == size;

    json_object_set(stats, "reasons", survey->reasons);
    is_written &= file && !fclose(file);
    return is_written || complain("%s: %s", sample_path, strerror(errno));
}
