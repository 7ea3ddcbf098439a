/* weir-nfp-replay: a capture, the P4 program and the host matcher around the card's double.
 *
 * Usage: CAPTURE LOGS FOLDER THREADS HOST_VFS FLOW_HANDLES FRAME... -- CARD...
 * Generation N is loaded before the Nth FRAME, from the files that rehearsal.py put in FOLDER. */
#include <err.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "p4src/constants.h"
#include "p4src/dpi_codec.h"
#include "targets/dpdk/capture/capture.h"
#include "targets/dpdk/eal.h"
#include "targets/dpdk/message_queue.h"
#include "targets/nfp/double/causality.h"
#include "targets/nfp/double/rounds.h"
#include "targets/nfp/ticket_order.h"

#define MOST_THREADS 312
#define MOST_HOSTS 64
#define CAPTURE_PORT 0
#define LONGEST_FRAME (LONGEST_PACKET - WEIR_HOST_BYTES)

/* Bounds how far the wire runs ahead of the host. */
#define MOST_UNSETTLED (2 * MOST_THREADS)

static const char *folder;
static char error[HOST_ERROR_SIZE + CAPTURE_ERROR_SIZE];
static struct capture *capture;
static struct capture_writer *writer;
static struct p4_pipeline *pipeline;
static FILE *to_card, *from_card;

static struct host_group *group;
static struct host *hosts[MOST_HOSTS];
static struct ticket_order *orders[MOST_HOSTS];
static uint32_t host_count;
static struct message_queue to_nic;

static struct flight *flights[MOST_THREADS];
static uint32_t thread_count;
/* A frame from the wire that waits at the extern for the ones that caused it. */
static struct flight *held;
/* Those from the wire since the host last had nothing to do. */
static struct weir_dpi_request unsettled[MOST_UNSETTLED];
static uint32_t unsettled_count;

static struct host_stamp now;
static json_int_t bytes, too_long, host_packets, host_bytes;

static void require(bool holds)
{
    if (!holds)
        errx(EXIT_FAILURE, "%s", *error ? error : "out of memory");
}

static char *path_in(const char *parent, const char *name)
{
    char *path;

    require(asprintf(&path, "%s/%s", parent, name) > 0);
    return path;
}

static const void *map_part(uint32_t generation, const char *part, size_t *size)
{
    char path[PATH_MAX];
    struct stat status;

    snprintf(path, sizeof path, "%s/%u.%s", folder, generation, part);
    int file = open(path, O_RDONLY);
    if (file < 0 || fstat(file, &status))
        err(EXIT_FAILURE, "%s", path);
    *size = status.st_size;
    const void *data = *size ? mmap(NULL, *size, PROT_READ, MAP_PRIVATE, file, 0) : "";
    close(file);
    require(data != MAP_FAILED);
    return data;
}

static pid_t start_card(char **command)
{
    posix_spawn_file_actions_t actions;
    int down[2], up[2];
    pid_t card;

    if (pipe2(down, O_CLOEXEC) || pipe2(up, O_CLOEXEC))
        err(EXIT_FAILURE, "pipe");
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, down[0], STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, up[1], STDOUT_FILENO);
    int fault = posix_spawnp(&card, command[0], &actions, NULL, command, environ);
    if (fault)
        errx(EXIT_FAILURE, "%s: %s", command[0], strerror(fault));
    posix_spawn_file_actions_destroy(&actions);
    close(down[0]);
    close(up[1]);
    require((to_card = fdopen(down[1], "w")) && (from_card = fdopen(up[0], "r")));
    return card;
}

static struct host_rules host_rules(uint32_t generation)
{
    struct host_rules rules = {.generation = generation};

    rules.database = map_part(generation, "database", &rules.size);
    return rules;
}

static void start_hosts(const char *logs, uint32_t flow_handles)
{
    struct host_group_config config = {
        .rules = host_rules(0),
        .workers = host_count,
        .flow_handles = flow_handles,
        .eve_path = path_in(logs, "eve.json"),
        .fast_log_path = path_in(logs, "fast.log"),
        .batches_logs = true,
    };

    require((group = host_group_open(&config, error)));
    for (uint32_t i = 0; i < host_count; i++) {
        struct host_config own = {.worker = i,
                                  .largest_body = LONGEST_FRAME,
                                  .send = message_queue_push,
                                  .link = &to_nic};

        require((hosts[i] = host_open(group, &own, error)));
        require((orders[i] = ticket_order_open(hosts[i], flow_handles)));
    }
}

/* Messages of the old generation may still be on their way. */
static void load(uint32_t generation)
{
    size_t size;
    const void *data = map_part(generation, "card", &size);

    fwrite(data, 1, size, to_card);
    require(generation < 2 || host_group_free(group, generation - 2, error));
    require(!generation || host_group_load(group, host_rules(generation), error));
    data = map_part(generation, "policy", &size);
    require(!size || host_group_set_policy(group, data, size, error));
    data = map_part(generation, "entries", &size);
    const char *fault = p4_pipeline_load(pipeline, data, size);
    if (fault)
        errx(EXIT_FAILURE, "the P4 entries were refused: %s", fault);
}

static void start(struct flight *flight, uint32_t port, const uint8_t *data, uint32_t length)
{
    memcpy(flight->bytes, data, length);
    flight->length = length;
    flight->port = port;
    flight->stamp = now;
    flight_start(flight);
}

/* A port drops a frame that would be too long for the host's. */
static bool start_from_wire(struct flight *flight)
{
    struct capture_frame frame;

    while (capture_next(capture, &frame)) {
        now = (struct host_stamp){frame.nanoseconds, now.frame_number + 1};
        bytes += frame.length;
        if (frame.length <= LONGEST_FRAME) {
            start(flight, CAPTURE_PORT, frame.data, frame.length);
            return true;
        }
        too_long++;
    }
    return false;
}

static bool admit(const struct flight *flight)
{
    if (!flight->request)
        return true;
    if (unsettled_count == MOST_UNSETTLED)
        return false;
    for (uint32_t i = 0; i < unsettled_count; i++)
        if (!may_overtake(flight->request, &unsettled[i]))
            return false;
    unsettled[unsettled_count++] = *flight->request;
    return true;
}

/* The program was translated for one host port, so this does what HOST_PORT_OF does on a card. */
static struct ticket_order *host_of(const uint8_t *message)
{
    struct weir_host header;

    weir_host_read(&header, message);
    return orders[header.kind == WEIR_KIND_JUDGED ? 0 : header.flow & (host_count - 1)];
}

static void deliver(const struct p4_output *out, struct host_stamp stamp)
{
    static uint8_t message[LONGEST_PACKET];
    uint32_t length = out->head_length + out->tail_length;

    if (out->port != WEIR_HOST_PORT) {
        capture_write(writer, stamp.nanoseconds, 0, out->head, out->head_length, out->tail,
                      out->tail_length);
        return;
    }
    if (length > sizeof message)
        errx(EXIT_FAILURE, "a message of %u bytes is too long for a VF", length);
    memcpy(mempcpy(message, out->head, out->head_length), out->tail, out->tail_length);
    host_packets++;
    host_bytes += length;
    ticket_order_receive(host_of(message), message, length, stamp);
}

/* Fills the card with the host's messages, and then with frames up to the given one. They leave in
 * the order in which they came, as the card's GRO has them. Returns false if there were none. */
static bool run_round(uint64_t last_frame)
{
    uint32_t count = 0;
    uint32_t length;

    for (const uint8_t *data; count < thread_count && (data = message_queue_pop(&to_nic, &length));)
        start(flights[count++], WEIR_HOST_PORT, data, length);
    if (!count)
        unsettled_count = 0;
    while (count < thread_count) {
        if (!held->request && (now.frame_number >= last_frame || !start_from_wire(held)))
            break;
        if (!admit(held))
            break;
        struct flight *spare = flights[count];
        flights[count++] = held;
        held = spare;
    }
    if (!flights_finish(flights, count, to_card, from_card))
        errx(EXIT_FAILURE, "the card stopped near frame %ju", (uintmax_t)now.frame_number);
    for (uint32_t i = 0; i < count; i++)
        for (const struct p4_output *out = flights[i]->output; out; out = out->next)
            deliver(out, flights[i]->stamp);
    return count;
}

static struct flight *make_flight(void)
{
    struct flight *flight = calloc(1, sizeof *flight);

    require(flight && (flight->worker = p4_pipeline_add_worker(pipeline)));
    return flight;
}

static void replay(char **load_frames, uint32_t load_count)
{
    held = make_flight();
    for (uint32_t i = 0; i < thread_count; i++)
        flights[i] = make_flight();
    for (uint32_t generation = 0; generation < load_count; generation++) {
        uint64_t frame = strtoull(load_frames[generation], NULL, 10);

        while ((now.frame_number < frame || held->request) && run_round(frame))
            ;
        load(generation);
    }
    while (run_round(UINT64_MAX))
        ;
    for (uint32_t i = 0; i < host_count; i++)
        host_finish(hosts[i]);
    while (run_round(0))
        ;
    for (uint32_t i = 0; i < host_count; i++)
        ticket_order_close(orders[i]);
}

static void report(void)
{
    json_t *stats = json_pack("{sI sI sI sI sI}", "packets", (json_int_t)now.frame_number, "bytes",
                              bytes, "port_drops", too_long + (json_int_t)to_nic.lost,
                              "host_packets", host_packets, "host_bytes", host_bytes);
    char *path = path_in(folder, "stats.json");

    host_group_report(group, stats);
    if (json_dump_file(stats, path, 0))
        err(EXIT_FAILURE, "%s", path);
    free(path);
}

int main(int count, char **arguments)
{
    int separator = 7;
    int status;

    while (separator < count && strcmp(arguments[separator], "--") != 0)
        separator++;
    if (separator + 1 >= count)
        errx(EXIT_FAILURE, "targets/nfp/rehearsal.py starts this program");
    folder = arguments[3];
    thread_count = strtoul(arguments[4], NULL, 10);
    host_count = strtoul(arguments[5], NULL, 10);
    if (thread_count - 1 >= MOST_THREADS || host_count - 1 >= MOST_HOSTS)
        errx(EXIT_FAILURE, "no card has that many threads or VFs");

    (void)signal(SIGPIPE, SIG_IGN);
    require((capture = capture_open(arguments[1], error)));
    require((writer = capture_writer_open(path_in(arguments[2], "forwarded.pcap"), error)));
    pid_t card = start_card(arguments + separator + 1);
    if (!eal_start(&(struct options){0}))
        return EXIT_FAILURE;
    require((pipeline = p4_pipeline_create()));
    start_hosts(arguments[2], strtoul(arguments[6], NULL, 10));

    replay(arguments + 7, separator - 7);
    if (capture_failed(capture))
        errx(EXIT_FAILURE, "%s", capture_problem(capture));
    report();
    require(host_group_close(group, error) && capture_writer_close(writer, error));
    fclose(to_card);
    return waitpid(card, &status, 0) == card && status == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
