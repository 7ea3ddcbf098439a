#include "targets/dpdk/eal.h"

#include <rte_common.h>
#include <rte_eal.h>
#include <rte_errno.h>
#include <rte_lcore.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>

#include "targets/dpdk/complain.h"
#include "targets/dpdk/ports/port.h"

#define BASE_MEGABYTES 256
#define QUEUE_MEGABYTES 32

/* DPDK keeps pointers to its arguments. */
static char *arguments[16 + 2 * MOST_PORTS + MOST_EAL_ARGUMENTS];
static int argument_count;

static rte_cpuset_t listed_cores[MOST_WORKERS];
static uint32_t listed_core_count;

static void add(const char *word)
{
    arguments[argument_count++] = (char *)word;
}

static bool is_given(const struct options *options, const char *flag)
{
    for (uint32_t i = 0; i < options->eal_count; i++)
        if (!strncmp(options->eal[i], flag, strlen(flag)))
            return true;
    return false;
}

static void add_devices_and_memory(const struct options *options)
{
    static char megabytes[32];
    uint32_t devices = 0, pci_devices = 0;

    for (uint32_t i = 0; i < options->port_count; i++) {
        devices += is_dpdk_device(options->ports[i]);
        if (is_pci_address(options->ports[i])) {
            add("-a");
            add(options->ports[i]);
            pci_devices++;
        }
    }
    if (!pci_devices)
        add("--no-pci");
    if (is_given(options, "--in-memory") || is_given(options, "--huge-dir") ||
        is_given(options, "--socket-mem"))
        return;
    (void)snprintf(megabytes, sizeof megabytes, "-m%u",
                   BASE_MEGABYTES + QUEUE_MEGABYTES * devices * options->workers);
    add(megabytes);
    add("--no-huge");
    add("--iova-mode=va");
}

static void remember_listed_cores(void)
{
    unsigned core;

    RTE_LCORE_FOREACH(core)
    {
        if (listed_core_count < MOST_WORKERS)
            listed_cores[listed_core_count++] = rte_lcore_cpuset(core);
    }
}

bool eal_start(const struct options *options)
{
    static char cores[32];
    bool lists_cores =
        is_given(options, "-l") || is_given(options, "-c") || is_given(options, "--lcores");
    cpu_set_t allowed;

    add("weir-dpdk");
    add("--no-shconf");
    add("--no-telemetry");
    add("--log-level=critical");
    add_devices_and_memory(options);
    (void)snprintf(cores, sizeof cores, "--lcores=0@%d", RTE_MAX(sched_getcpu(), 0));
    if (!lists_cores)
        add(cores);
    for (uint32_t i = 0; i < options->eal_count; i++)
        add(options->eal[i]);

    bool knows_affinity = !sched_getaffinity(0, sizeof allowed, &allowed);
    if (rte_eal_init(argument_count, arguments) < 0)
        return complain("DPDK did not start%s: %s",
                        options->eal_count ? " with --eal as given" : "", rte_strerror(rte_errno));
    if (lists_cores)
        remember_listed_cores();

    /* DPDK has pinned this thread, which would crowd several runs onto one core. */
    if (knows_affinity)
        (void)sched_setaffinity(0, sizeof allowed, &allowed);
    return true;
}

void eal_adopt_thread(uint32_t worker)
{
    if (listed_core_count)
        (void)sched_setaffinity(0, sizeof *listed_cores, &listed_cores[worker % listed_core_count]);
    /* Without this, pools only lack the thread's cache. */
    (void)rte_thread_register();
}
