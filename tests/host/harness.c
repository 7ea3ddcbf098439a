/* Lets a test play the NIC: `host_harness EVE_PATH`. Each request on standard input is answered on
 * standard output by parts, each with its length first, and then an empty part. */
#include <rte_eal.h>
#include <rte_log.h>
#include <stdlib.h>
#include <string.h>

#include "host_fullmatch/host.h"
#include "p4src/dpi_codec.h"

#define FLOW_HANDLES (1u << 21)

enum operation {
    OPEN,    /* The data is a database, and the number is `largest_body`. Answers any error. */
    RECEIVE, /* The data is a message, and the number is its time. Answers what the host sends. */
    REPORT,
    CLOSE, /* Answers any error. */
};

struct request {
    uint32_t operation;
    uint32_t length;
    uint64_t number;
};

static void write_length(uint32_t length)
{
    fwrite(&length, sizeof length, 1, stdout);
}

static void write_text(const char *text)
{
    write_length(strlen(text));
    fputs(text, stdout);
}

static void write_message(void *link, const uint8_t *header, const uint8_t *body, uint32_t length)
{
    write_length(WEIR_HOST_BYTES + length);
    fwrite(header, 1, WEIR_HOST_BYTES, link);
    for (uint32_t i = 0; i < length; i++)
        putc_unlocked(body ? body[i] : 0, link);
}

static void write_report(const struct host *host)
{
    json_t *stats = json_object();
    host_report(host, stats);
    char *text = json_dumps(stats, 0);
    write_text(text);
    free(text);
    json_decref(stats);
}

/* In a block of its exact size, so that ASan sees any read beyond it. */
static void *read_data(uint32_t length)
{
    void *data = NULL;
    if (posix_memalign(&data, 64, length) != 0 || fread(data, 1, length, stdin) != length)
        abort();
    return data;
}

static void serve(const char *eve_path)
{
    struct host *host = NULL;
    void *database = NULL;
    uint64_t frame_number = 0;
    char error[HOST_ERROR_SIZE];
    for (struct request request; fread(&request, sizeof request, 1, stdin) == 1;) {
        void *data = read_data(request.length);
        if (request.operation == OPEN) {
            struct host_config config = {
                .database = data,
                .database_size = request.length,
                .eve_path = eve_path,
                .fast_log_path = "/dev/null",
                .flow_handles = FLOW_HANDLES,
                .largest_body = request.number,
                .send = write_message,
                .link = stdout,
            };
            host = host_open(&config, error);
            if (!host)
                write_text(error);
            void *previous = database;
            database = data;
            data = previous;
            frame_number = 0;
        } else if (request.operation == RECEIVE) {
            host_receive(host, data, request.length,
                         (struct host_stamp){request.number, ++frame_number});
        } else if (request.operation == REPORT) {
            write_report(host);
        } else if (!host_close(host, error)) {
            write_text(error);
        }
        free(data);
        write_length(0);
        fflush(stdout);
    }
    free(database);
}

int main(int argc, char **argv)
{
    char *options[] = {argv[0],          "--no-huge", "--no-pci", "--no-shconf",
                       "--no-telemetry", "-m",        "32",       "--log-level=lib.eal:error"};
    rte_openlog_stream(stderr);
    if (argc != 2 || rte_eal_init(RTE_DIM(options), options) < 0)
        return EXIT_FAILURE;
    serve(argv[1]);
    return rte_eal_cleanup();
}
