/* The host matcher beside a live NIC: the software one, or another target at the far end of ports.
 */
#include <errno.h>
#include <poll.h>
#include <unistd.h>

#include "microc/state.h"
#include "targets/dpdk/clock.h"
#include "targets/dpdk/complain.h"
#include "targets/dpdk/control/server.h"
#include "targets/dpdk/control/unix_socket.h"
#include "targets/dpdk/live/host_worker.h"
#include "targets/dpdk/matcher.h"
#include "targets/dpdk/roles.h"
#include "targets/dpdk/stats.h"

#define SOCKET_NAME "host.sock"
#define JOIN_MILLISECONDS 30000
#define LONGEST_DRAIN (5 * SECOND)

struct live_host {
    const struct options *options;
    struct matcher matcher;
    struct port *ports[MOST_PORTS];
    int connection; /* To the software NIC, or -1. */
    struct link link;
    uint32_t started;
    struct host_worker workers[MOST_WORKERS];
};

static bool is_readable(int descriptor, int milliseconds)
{
    return poll(&(struct pollfd){.fd = descriptor, .events = POLLIN}, 1, milliseconds) > 0;
}

static bool join_nic(struct live_host *live, struct request *request)
{
    int connection = unix_connect(live->options->folder, LINK_SOCKET);

    if (connection < 0)
        return request_refuse(request, "the NIC is not running: %s", strerror(errno));
    errno = ETIMEDOUT;
    if (is_readable(connection, JOIN_MILLISECONDS) &&
        link_take(&live->link, live->options->workers, connection)) {
        live->connection = connection;
        return true;
    }
    request_refuse(request, "the host matcher cannot join the NIC: %s",
                   errno == EPROTO ? "they differ in build or in workers" : strerror(errno));
    close(connection);
    return false;
}

static bool start_worker(struct live_host *live, uint32_t number, struct request *request)
{
    char error[HOST_ERROR_SIZE];
    struct host_worker *worker = &live->workers[number];
    struct port *port = live->options->port_count ? live->ports[number] : NULL;
    struct host_config config =
        port ? host_worker_on_port(worker, port) : host_worker_on_lane(worker, &live->link, number);

    config.worker = number;
    if (!worker->host && !(worker->host = host_open(live->matcher.group, &config, error)))
        return request_refuse(request, "%s", error);
    if (port && !worker->order &&
        !(worker->order = ticket_order_open(worker->host, WEIR_HANDLE_MASK + 1)))
        return request_refuse(request, "no memory for the order of suspects");
    return ((!port || port->methods->listen(port, true)) &&
            thread_start(&worker->thread, "host", number)) ||
           request_refuse(request, "the host's workers did not start: %s", strerror(errno));
}

static bool start(void *subject, struct request *request)
{
    struct live_host *live = subject;

    if (!live->matcher.group)
        return request_refuse(request, "the host matcher has no rules yet");
    if (!live->options->port_count && live->connection < 0 && !join_nic(live, request))
        return false;
    for (; live->started < live->matcher.config.workers; live->started++)
        if (!start_worker(live, live->started, request))
            return false;
    return true;
}

static void await_drain(const struct ring *ring, uint64_t deadline)
{
    for (uint64_t end = ring->written; ring->read < end && clock_read(CLOCK_MONOTONIC) < deadline;)
        nap(MILLISECOND);
}

/* Suspects that are already in the rings still meet the rules that they were chosen for. */
static bool free_database(void *subject, struct request *request)
{
    struct live_host *live = subject;
    uint64_t deadline = clock_read(CLOCK_MONOTONIC) + LONGEST_DRAIN;

    for (uint32_t i = 0; i < live->started && live->workers[i].lane; i++) {
        await_drain(&live->workers[i].lane->to_host.regular, deadline);
        await_drain(&live->workers[i].lane->to_host.express, deadline);
    }
    return matcher_free_database(&live->matcher, request);
}

static void count_losses(void *subject, void *total)
{
    const struct host_worker *worker = subject;
    struct port_queue *queue = worker->queue;

    *(uint64_t *)total += worker->unsent;
    if (queue) {
        queue->methods->count_missed(queue);
        *(uint64_t *)total +=
            queue->counts.missed + queue->counts.unreadable + queue->counts.unsent;
    }
}

static void report(struct live_host *live, json_t *stats)
{
    json_t *generations = json_array();
    uint64_t losses = 0;

    if (live->matcher.group)
        host_group_report(live->matcher.group, stats);
    for (uint32_t i = 0; i < live->started; i++)
        thread_visit(&live->workers[i].thread, count_losses, &live->workers[i], &losses);
    stats_add(stats_section(stats, "host"), "messages_lost", losses);
    for (int i = 0; i < 2; i++)
        if (live->matcher.banks[i].database.start)
            json_array_append_new(generations, json_integer(live->matcher.banks[i].generation));
    json_object_set_new(stats, "host_generations", generations);
    stats_set_cpu_seconds(stats, "host", cpu_seconds());
}

static bool answer_stats(void *subject, struct request *request)
{
    report(subject, request->reply);
    return true;
}

static bool is_nic_there(void *subject)
{
    const struct live_host *live = subject;

    for (uint32_t i = 0; i < live->options->port_count; i++)
        if (!live->ports[i]->methods->exists(live->ports[i]))
            return complain("%s: the port has been removed", live->options->ports[i]);
    return live->connection < 0 || !is_readable(live->connection, 0);
}

static bool serve(struct live_host *live)
{
    static const struct command commands[] = {
        {"start", start}, {"stats", answer_stats}, {"free_database", free_database}, {0}};
    const struct service services[] = {{commands, live}, {MATCHER_COMMANDS, &live->matcher}, {0}};

    if (!server_run(live->options->folder, SOCKET_NAME, services, is_nic_there, live))
        return false;
    for (uint32_t i = 0; i < live->started; i++)
        host_worker_finish(&live->workers[i]);

    json_t *stats = json_object();
    report(live, stats);
    return stats_write(stats, live->options->stats);
}

bool run_live_host(const struct options *options)
{
    static struct live_host live = {.connection = -1};
    bool succeeded = true;

    live.options = options;
    /* The NIC chooses the port of a flow, so a port is a worker. */
    matcher_prepare(&live.matcher, options,
                    options->port_count ? options->port_count : options->workers);
    for (uint32_t i = 0; i < options->port_count && succeeded; i++)
        succeeded = (live.ports[i] = port_open(&(struct port_config){options->ports[i], 1, true}));

    succeeded = succeeded && serve(&live);
    succeeded &= matcher_close(&live.matcher);
    for (uint32_t i = 0; i < options->port_count && live.ports[i]; i++)
        live.ports[i]->methods->close(live.ports[i]);
    return succeeded;
}
