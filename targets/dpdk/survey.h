/* What reaches the host from a capture, for `weir compile --profile`: a count of each reason, and
 * an even sample of the payloads. One thread at a time. */
#ifndef WEIR_DPDK_SURVEY_H
#define WEIR_DPDK_SURVEY_H

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>

struct survey;

/* Returns NULL after saying why. */
struct survey *survey_open(void);
void survey_close(struct survey *survey);

void survey_note(struct survey *survey, const uint8_t *message, uint32_t length);

/* Adds the reasons to `stats`, and writes the sample. False after saying why. */
bool survey_report(const struct survey *survey, json_t *stats, const char *sample_path);

#endif
