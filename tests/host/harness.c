/* Lets a test play the NIC: `host_harness EVE_PATH`. Each request on standard input is answered on
 * standard output by parts, each with its length first, and then an empty part. */
#include <malloc.h>
#include <pthread.h>
#include <rte_eal.h>
#include <rte_log.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "host_fullmatch/host.h"
#include "p4src/dpi_codec.h"

#define FLOW_HANDLES (1u << 21)
#define WORKERS 2

/* Those that can fail answer their error. */
enum operation {
    OPEN,    /* The data is a database, and the number is `largest_body`. */
    RECEIVE, /* The data is a message, and the number is its time. Answers what the host sends. */
    REPORT,
    CLOSE,
    OPEN_LIVE, /* As OPEN, with several workers. */
    LOAD,      /* The data is a database, and the number is its generation. */
    FREE,
    SET_POLICY,
    REOPEN_LOGS,
    TICK,
    USE_WORKER,
    FLOOD,     /* Each worker takes this suspect over and over, in a thread of its own. */
    END_FLOOD, /* Answers how many verdicts that gave. */
};

struct request {
    uint32_t operation;
    uint32_t length;
    uint64_t number;
};

static struct {
    const char *eve_path;
    struct host_group *group;
    struct host *hosts[WORKERS];
    uint32_t worker;
    void *databases[256];
    uint64_t frame_number;

    pthread_t threads[WORKERS];
    atomic_bool is_flooding;
    atomic_ullong flood_verdicts;
    void *flood;
    uint32_t flood_length;
} the;

static _Thread_local bool is_flooder;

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
    if (is_flooder) {
        the.flood_verdicts++;
        return;
    }
    write_length(WEIR_HOST_BYTES + length);
    fwrite(header, 1, WEIR_HOST_BYTES, link);
    for (uint32_t i = 0; i < length; i++)
        putc_unlocked(body ? body[i] : 0, link);
}

static void write_json(json_t *value)
{
    char *text = json_dumps(value, JSON_ENCODE_ANY);
    write_text(text);
    free(text);
    json_decref(value);
}

static void write_report(void)
{
    struct mallinfo2 heap = mallinfo2();
    size_t heap_bytes = heap.uordblks + heap.hblkhd;
    json_t *stats = json_pack("{sI}", "heap_bytes", (json_int_t)heap_bytes);
    host_group_report(the.group, stats);
    write_json(stats);
}

static void warn(const char *line)
{
    fprintf(stderr, "%s\n", line);
}

/* In a block of its exact size, so that ASan sees any read beyond it. */
static void *read_data(uint32_t length)
{
    void *data = NULL;
    if (posix_memalign(&data, 64, length) != 0 || fread(data, 1, length, stdin) != length)
        abort();
    return data;
}

static void swap(void **one, void **other)
{
    void *first = *one;
    *one = *other;
    *other = first;
}

static bool open_hosts(struct request request, const void *database, char error[HOST_ERROR_SIZE])
{
    static const char *const port_names[] = {"left", "ri\"ght"};
    bool is_live = request.operation == OPEN_LIVE;
    struct host_group_config shared = {
        .rules = {.database = database, .size = request.length},
        .workers = is_live ? WORKERS : 1,
        .flow_handles = FLOW_HANDLES,
        .eve_path = the.eve_path,
        .fast_log_path = "/dev/null",
        .is_live = is_live,
        .port_names = port_names,
        .port_count = is_live ? RTE_DIM(port_names) : 0,
        .warn = warn,
    };
    the.frame_number = the.worker = 0;
    if (!(the.group = host_group_open(&shared, error)))
        return false;
    for (uint32_t i = 0; i < shared.workers; i++) {
        struct host_config config = {
            .worker = i, .largest_body = request.number, .send = write_message, .link = stdout};
        if (!(the.hosts[i] = host_open(the.group, &config, error))) {
            host_group_close(the.group, error);
            return false;
        }
    }
    return true;
}

static void *flood(void *host)
{
    is_flooder = true;
    do
        host_receive(host, the.flood, the.flood_length, (struct host_stamp){0});
    while (the.is_flooding);
    return NULL;
}

static void start_flood(void **suspect, uint32_t length)
{
    swap(&the.flood, suspect);
    the.flood_length = length;
    the.flood_verdicts = 0;
    the.is_flooding = true;
    for (uint32_t i = 0; i < WORKERS; i++)
        if (pthread_create(&the.threads[i], NULL, flood, the.hosts[i]) != 0)
            abort();
}

static void end_flood(void)
{
    the.is_flooding = false;
    for (uint32_t i = 0; i < WORKERS; i++)
        pthread_join(the.threads[i], NULL);
    write_json(json_integer((json_int_t)the.flood_verdicts));
}

/* What it leaves in `data` is freed. */
static bool perform(struct request request, void **data, char error[HOST_ERROR_SIZE])
{
    uint8_t generation = request.number;
    switch (request.operation) {
    case OPEN:
    case OPEN_LIVE:
        swap(&the.databases[0], data);
        return open_hosts(request, the.databases[0], error);
    case CLOSE:
        return host_group_close(the.group, error);
    case LOAD:
        if (!host_group_load(the.group, (struct host_rules){generation, *data, request.length},
                             error))
            return false;
        swap(&the.databases[generation], data);
        break;
    case FREE:
        if (!host_group_free(the.group, generation, error))
            return false;
        free(the.databases[generation]);
        the.databases[generation] = NULL;
        break;
    case SET_POLICY:
        return host_group_set_policy(the.group, *data, request.length, error);
    case REOPEN_LOGS:
        return host_group_reopen_logs(the.group, error);
    case RECEIVE:
        host_receive(the.hosts[the.worker], *data, request.length,
                     (struct host_stamp){request.number, ++the.frame_number});
        break;
    case TICK:
        host_tick(the.hosts[the.worker], request.number);
        break;
    case USE_WORKER:
        the.worker = request.number;
        break;
    case FLOOD:
        start_flood(data, request.length);
        break;
    case END_FLOOD:
        end_flood();
        break;
    default:
        write_report();
    }
    return true;
}

static void serve(void)
{
    for (struct request request; fread(&request, sizeof request, 1, stdin) == 1;) {
        char error[HOST_ERROR_SIZE];
        void *data = read_data(request.length);
        if (!perform(request, &data, error))
            write_text(error);
        free(data);
        write_length(0);
        fflush(stdout);
    }
    for (size_t i = 0; i < RTE_DIM(the.databases); i++)
        free(the.databases[i]);
    free(the.flood);
}

int main(int argc, char **argv)
{
    char *options[] = {argv[0],          "--no-huge", "--no-pci", "--no-shconf",
                       "--no-telemetry", "-m",        "32",       "--log-level=lib.eal:error"};
    rte_openlog_stream(stderr);
    if (argc != 2 || rte_eal_init(RTE_DIM(options), options) < 0)
        return EXIT_FAILURE;
    the.eve_path = argv[1];
    serve();
    return rte_eal_cleanup();
}
