/*
 * Drives a pipeline from standard input. Each line is a command, and gets one line in answer.
 *
 *   load ENTRIES               ok | error MESSAGE
 *   count ID INDEX             VALUE
 *   run PORT FRAME CONTEXT     dropped | PORT HEAD TAIL_OFFSET TAIL
 *
 * Bytes are written as `x` and hex digits. An extern gets CONTEXT, and may print before the answer.
 */
#include "tests/p4/harness.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "targets/dpdk/p4/pipeline.h"

static const char *next_word(void)
{
    const char *word = strtok(NULL, " \n");

    if (!word)
        abort();
    return word;
}

static uint32_t next_number(void)
{
    return (uint32_t)strtoul(next_word(), NULL, 10);
}

static unsigned hex_digit(char digit)
{
    return digit <= '9' ? digit - '0' : digit - 'a' + 10;
}

/* Allocates no spare byte, so that ASan sees any read past the end. */
static uint8_t *next_bytes(size_t *size)
{
    const char *digits = next_word() + 1;

    *size = strlen(digits) / 2;

    uint8_t *bytes = malloc(*size); /* NOLINT(clang-analyzer-optin.portability.UnixAPI) */

    if (!bytes)
        abort();
    for (size_t i = 0; i < *size; i++)
        bytes[i] = hex_digit(digits[2 * i]) << 4 | hex_digit(digits[2 * i + 1]);
    return bytes;
}

void harness_print_bytes(const void *bytes, size_t size)
{
    printf(" x");
    for (size_t i = 0; i < size; i++)
        printf("%02x", ((const uint8_t *)bytes)[i]);
}

static void load(struct p4_pipeline *pipeline)
{
    size_t size;
    uint8_t *entries = next_bytes(&size);
    const char *error = p4_pipeline_load(pipeline, entries, size);

    if (error)
        printf("error %s", error);
    else
        printf("ok");
    free(entries);
}

static void count(const struct p4_pipeline *pipeline)
{
    uint32_t id = next_number();

    printf("%" PRIu64, p4_counter_read(pipeline, id, next_number()));
}

static void run(struct p4_pipeline *pipeline)
{
    size_t length;
    size_t context_size;
    uint32_t port = next_number();
    uint8_t *frame = next_bytes(&length);
    uint8_t *context = next_bytes(&context_size);
    struct p4_output out;

    if (p4_pipeline_run(pipeline, port, frame, (uint32_t)length, context, &out)) {
        printf("%" PRIu32, out.port);
        harness_print_bytes(out.head, out.head_length);
        printf(" %td", out.tail - frame);
        harness_print_bytes(out.tail, out.tail_length);
    } else {
        printf("dropped");
    }
    free(frame);
    free(context);
}

int main(void)
{
    struct p4_pipeline *pipeline = p4_pipeline_create();
    char *line = NULL;
    size_t capacity = 0;

    if (!pipeline)
        return EXIT_FAILURE;
    while (getline(&line, &capacity, stdin) > 0) {
        const char *command = strtok(line, " ");

        if (strcmp(command, "load") == 0)
            load(pipeline);
        else if (strcmp(command, "count") == 0)
            count(pipeline);
        else
            run(pipeline);
        putchar('\n');
        fflush(stdout);
    }
    free(line);
    p4_pipeline_destroy(pipeline);
    return EXIT_SUCCESS;
}
