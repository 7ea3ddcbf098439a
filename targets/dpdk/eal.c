#include "targets/dpdk/eal.h"

#include <rte_common.h>
#include <rte_eal.h>
#include <rte_errno.h>
#include <sched.h>
#include <stdio.h>

#include "targets/dpdk/complain.h"

bool eal_start(void)
{
    /* DPDK keeps pointers to its arguments. */
    static char cores[32];
    static char *arguments[] = {
        "weir-dpdk", "--no-huge",      "--no-pci",       "--no-shconf", "-m",
        "256",       "--no-telemetry", "--iova-mode=va", cores,         "--log-level=critical",
    };
    cpu_set_t allowed;

    (void)snprintf(cores, sizeof cores, "--lcores=0@%d", RTE_MAX(sched_getcpu(), 0));
    bool knows_affinity = !sched_getaffinity(0, sizeof allowed, &allowed);
    if (rte_eal_init(RTE_DIM(arguments), arguments) < 0)
        return complain("DPDK did not start: %s", rte_strerror(rte_errno));

    /* DPDK has pinned this thread, which would crowd several runs onto one core. */
    if (knows_affinity)
        (void)sched_setaffinity(0, sizeof allowed, &allowed);
    return true;
}
