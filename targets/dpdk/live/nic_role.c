/* The NIC on live ports. */
#include <errno.h>
#include <stdlib.h>

#include "targets/dpdk/complain.h"
#include "targets/dpdk/control/server.h"
#include "targets/dpdk/live/host_keeper.h"
#include "targets/dpdk/roles.h"
#include "targets/dpdk/stats.h"

#define SOCKET_NAME "nic.sock"
#define WIRE_PORTS 2
#define LONGEST_DRAIN (10 * SECOND)
#define QUIET_BEFORE_TIDYING SECOND

struct live_nic {
    const struct options *options;
    struct nic *nic;
    struct port *ports[MOST_PORTS];
    bool is_gone[MOST_PORTS];
    struct link link;
    struct nic_worker *workers;
    struct host_keeper keeper;
    bool is_started, has_lost_wire;
};

static void count_missed(void *subject, void *unused)
{
    const struct intake *intake = subject;

    (void)unused;
    for (uint32_t i = 0; i < intake->port_count; i++)
        intake->batches[i].queue->methods->count_missed(intake->batches[i].queue);
}

static void report_port(const struct port *port, json_t *stats)
{
    json_t *section = json_pack("{ss?}", "name", port->config.name);

    for (uint32_t i = 0; i < port->config.queues; i++) {
        struct port_counts counts = port->queues[i]->counts;
#define ADD(name) stats_add(section, #name, counts.name);
        PORT_COUNTS(ADD)
#undef ADD
        stats_add(stats, "port_drops", counts.missed + counts.unreadable + counts.unsent);
    }
    json_array_append_new(json_object_get(stats, "ports"), section);
}

static void report_worker(const struct nic_worker *worker, json_t *stats)
{
    json_t *ring = stats_section(stats_section(stats, "pools"), "host_ring");

#define ADD(name) stats_add(stats_section(stats, "link"), #name, worker->counts.name);
    WORKER_COUNTS(ADD)
#undef ADD
    stats_add(stats, "port_drops", worker->counts.ring_full + worker->counts.no_such_port);
    stats_add(ring, "used", host_rings_level(&worker->lane->to_host));
    stats_add(ring, "size", RING_BYTES);
}

static void report(struct live_nic *live, json_t *stats)
{
    bool is_down = false, is_overloaded = false;

    for (struct nic_worker *each = live->workers; each < live->workers + live->nic->core_count;
         each++) {
        thread_visit(&each->thread, count_missed, &each->intake, NULL);
        is_down |= each->watch.state == WEIR_HOST_DOWN;
        is_overloaded |= each->watch.state == WEIR_HOST_OVERLOADED;
        report_worker(each, stats);
    }
    nic_report(live->nic, stats);
    nic_report_state(live->nic, stats);
    json_object_set_new(stats, "ports", json_array());
    for (uint32_t i = 0; i < live->options->port_count; i++)
        report_port(live->ports[i], stats);
    json_object_set_new(stats, "host_state",
                        json_string(is_down         ? "down"
                                    : is_overloaded ? "overloaded"
                                                    : "up"));
    stats_set_cpu_seconds(stats, "nic", cpu_seconds());
}

static bool answer_stats(void *subject, struct request *request)
{
    report(subject, request->reply);
    return true;
}

static bool start(void *subject, struct request *request)
{
    struct live_nic *live = subject;

    for (uint32_t i = 0; i < live->options->port_count && !live->is_started; i++)
        if (!live->ports[i]->methods->listen(live->ports[i], true))
            return request_refuse(request, "%s: %s", live->options->ports[i], strerror(errno));
    live->is_started = true;
    return true;
}

static bool tend(void *subject)
{
    struct live_nic *live = subject;
    uint32_t left = 0;

    nic_anticipate_growth(live->nic);
    if (clock_read(CLOCK_MONOTONIC) - live->nic->written_at > QUIET_BEFORE_TIDYING)
        p4_pipeline_tidy(live->nic->pipeline);
    for (uint32_t i = 0; i < live->options->port_count; i++) {
        if (!live->is_gone[i] && !live->ports[i]->methods->exists(live->ports[i])) {
            live->is_gone[i] = true;
            live->has_lost_wire |= live->options->transmit && i < WIRE_PORTS;
            complain("%s: the port has been removed", live->options->ports[i]);
        }
        left += !live->is_gone[i];
    }
    live->has_lost_wire |= !left;
    return !live->has_lost_wire;
}

static void drain(struct live_nic *live)
{
    uint64_t deadline = clock_read(CLOCK_MONOTONIC) + LONGEST_DRAIN;

    for (uint32_t i = 0; i < live->options->port_count; i++)
        live->ports[i]->methods->listen(live->ports[i], false);
    /* Twice, since a worker may hand a frame to one that was asked before it. */
    for (int settled = 0; settled < 2 && clock_read(CLOCK_MONOTONIC) < deadline;) {
        bool is_settled = true;

        for (uint32_t i = 0; i < live->nic->core_count; i++)
            thread_visit(&live->workers[i].thread, nic_worker_check_settled, &live->workers[i],
                         &is_settled);
        settled = is_settled ? settled + 1 : 0;
        nap(MILLISECOND);
    }
}

static bool open_ports(struct live_nic *live, const struct options *options)
{
    for (uint32_t i = 0; i < options->port_count; i++) {
        struct port_config config = {options->ports[i], options->workers, options->transmit};

        for (uint32_t earlier = 0; earlier < i; earlier++)
            if (!strcmp(options->ports[earlier], config.name))
                return complain("%s: is given twice", config.name);
        if (!(live->ports[i] = port_open(&config)))
            return false;
    }
    if (options->transmit && options->port_count >= WIRE_PORTS) {
        const struct port *a = live->ports[0], *b = live->ports[1];
        const struct port *narrow = a->mtu < b->mtu ? a : b, *wide = narrow == a ? b : a;

        if (a->mtu != b->mtu && !is_dpdk_device(narrow->config.name) &&
            !is_dpdk_device(wide->config.name))
            complain(
                "warning: %s cannot send the longest frames of %s; run `ip link set dev %s mtu "
                "%u`",
                narrow->config.name, wide->config.name, narrow->config.name, wide->mtu);
    }
    return true;
}

static bool prepare_worker(struct live_nic *live, uint32_t number)
{
    struct nic_worker *worker = &live->workers[number];
    struct region inbox = {0};

    if (live->nic->core_count > 1 && !region_reserve(&inbox, sizeof(struct ring)))
        return false;
    worker->inbox = inbox.start;
    worker->core = &live->nic->cores[number];
    worker->crew = live->workers;
    worker->crew_size = live->nic->core_count;
    worker->transmits = live->options->transmit;
    worker->lane = &live->link.lanes[number];
    worker->thread.bell = link_nic_bell(&live->link, number);
    worker->host_bell = link_host_bell(&live->link, number);
    worker->intake.port_count = live->options->port_count;
    for (uint32_t i = 0; i < live->options->port_count; i++)
        worker->intake.batches[i].queue = live->ports[i]->queues[number];
    nic_worker_prepare(worker);
    return true;
}

static bool start_workers(struct live_nic *live, uint32_t count)
{
    bool succeeded =
        link_create(&live->link, count) && (live->workers = calloc(count, sizeof *live->workers));

    for (uint32_t i = 0; i < count && succeeded; i++)
        succeeded = prepare_worker(live, i);
    for (uint32_t i = 0; i < count && succeeded; i++)
        succeeded = thread_start(&live->workers[i].thread, "nic", i);
    return succeeded || complain("the NIC's workers did not start: %s", strerror(errno));
}

static bool serve(struct live_nic *live)
{
    static const struct command commands[] = {{"start", start}, {"stats", answer_stats}, {0}};
    const struct service services[] = {{commands, live}, {NIC_COMMANDS, live->nic}, {0}};

    live->keeper = (struct host_keeper){.link = &live->link, .workers = live->workers};
    if (!host_keeper_start(&live->keeper, live->options->folder))
        return false;
    bool has_served = server_run(live->options->folder, SOCKET_NAME, services, tend, live);
    drain(live);
    host_keeper_stop(&live->keeper);
    if (!has_served)
        return false;

    for (uint32_t i = 0; i < live->nic->core_count; i++) {
        thread_stop(&live->workers[i].thread);
        live->workers[i].counts.lost_at_host += live->workers[i].suspects_out;
    }
    json_t *stats = json_object();
    report(live, stats);
    return stats_write(stats, live->options->stats) && !live->has_lost_wire;
}

bool run_live_nic(const struct options *options)
{
    static struct live_nic live;

    live.options = options;
    bool succeeded = open_ports(&live, options) && (live.nic = nic_open(options)) &&
                     start_workers(&live, options->workers) && serve(&live);

    for (uint32_t i = 0; live.workers && i < options->workers; i++)
        thread_stop(&live.workers[i].thread);
    for (uint32_t i = 0; i < options->port_count && live.ports[i]; i++)
        live.ports[i]->methods->close(live.ports[i]);
    if (live.nic)
        nic_close(live.nic);
    return succeeded;
}
