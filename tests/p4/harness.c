/*
 * Drives a pipeline from standard input. Each line is a command, and gets one line in answer.
 *
 *   load CHANGES               ok | error MESSAGE
 *   read READS                 ok ANSWER | error MESSAGE
 *   count ID INDEX             VALUE
 *   digests CAPACITY           DIGESTS LOST_DIGESTS LOST_COPIES
 *   use WORKER NANOSECONDS     ok
 *   override TABLE ACTION WORD 0 | 1
 *   tidy                       ok
 *   run PORT FRAME CONTEXT     dropped | for each output: PORT HEAD TAIL_OFFSET TAIL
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

static void read_cells(struct p4_pipeline *pipeline)
{
    size_t size;
    uint8_t *reads = next_bytes(&size);
    uint8_t *answer;
    const char *error = p4_pipeline_read(pipeline, reads, size, &answer, &size);

    if (error) {
        printf("error %s", error);
    } else {
        printf("ok");
        harness_print_bytes(answer, size);
    }
    free(answer);
    free(reads);
}

static void take_digests(struct p4_pipeline *pipeline)
{
    size_t capacity = next_number();
    uint8_t *buffer = malloc(capacity);
    struct p4_losses losses = p4_pipeline_losses(pipeline);

    if (!buffer)
        abort();
    harness_print_bytes(buffer, p4_pipeline_take_digests(pipeline, buffer, capacity));
    printf(" %" PRIu64 " %" PRIu64, losses.digests, losses.copies);
    free(buffer);
}

static void override(struct p4_worker *worker)
{
    uint32_t table = next_number();
    uint32_t action = next_number();
    uint64_t parameter = next_number();

    printf("%d", p4_worker_override(worker, table, action, &parameter));
}

static void run(struct p4_worker *worker, uint64_t nanoseconds)
{
    size_t length;
    size_t context_size;
    uint32_t port = next_number();
    uint8_t *frame = next_bytes(&length);
    uint8_t *context = next_bytes(&context_size);

    p4_worker_enter(worker);

    const struct p4_output *out =
        p4_worker_run(worker, port, frame, (uint32_t)length, nanoseconds, context);

    if (!out)
        printf("dropped");
    for (; out; out = out->next) {
        printf(" %" PRIu32, out->port);
        harness_print_bytes(out->head, out->head_length);
        printf(" %td", out->tail - frame);
        harness_print_bytes(out->tail, out->tail_length);
    }
    p4_worker_leave(worker);
    free(frame);
    free(context);
}

static bool is(const char *command, const char *name)
{
    return strcmp(command, name) == 0;
}

int main(void)
{
    struct p4_pipeline *pipeline = p4_pipeline_create();
    char *line = NULL;
    size_t capacity = 0;
    uint64_t nanoseconds = 0;

    if (!pipeline)
        return EXIT_FAILURE;

    struct p4_worker *workers[] = {p4_pipeline_add_worker(pipeline),
                                   p4_pipeline_add_worker(pipeline)};
    struct p4_worker *worker = workers[0];

    while (getline(&line, &capacity, stdin) > 0) {
        const char *command = strtok(line, " \n");

        if (is(command, "load")) {
            load(pipeline);
        } else if (is(command, "read")) {
            read_cells(pipeline);
        } else if (is(command, "count")) {
            count(pipeline);
        } else if (is(command, "digests")) {
            take_digests(pipeline);
        } else if (is(command, "use")) {
            worker = workers[next_number() % 2];
            nanoseconds = strtoull(next_word(), NULL, 10);
            printf("ok");
        } else if (is(command, "override")) {
            override(worker);
        } else if (is(command, "tidy")) {
            p4_pipeline_tidy(pipeline);
            printf("ok");
        } else {
            run(worker, nanoseconds);
        }
        putchar('\n');
        fflush(stdout);
    }
    free(line);
    p4_pipeline_destroy(pipeline);
    return EXIT_SUCCESS;
}
