/* weir-dpdk: the software NIC, the host matcher, or both. */
#include <malloc.h>
#include <rte_eal.h>
#include <signal.h>
#include <stdlib.h>

#include "targets/dpdk/control/server.h"
#include "targets/dpdk/eal.h"
#include "targets/dpdk/roles.h"

#define MAPPED_FROM_BYTES (128 << 10)

int main(int count, char **arguments)
{
    static struct options options;

    /* A closed pipe is then an error with a message, like a full disk. */
    (void)signal(SIGPIPE, SIG_IGN);
    if (!options_parse(&options, count, arguments))
        return EXIT_FAILURE;
    if (options.role != ROLE_REPLAY) {
        server_claim_signals();
        /* What a reload frees then goes back to the system. */
        mallopt(M_MMAP_THRESHOLD, MAPPED_FROM_BYTES);
    }
    if (!eal_start(&options))
        return EXIT_FAILURE;

    bool succeeded = options.role == ROLE_NIC    ? run_live_nic(&options)
                     : options.role == ROLE_HOST ? run_live_host(&options)
                                                 : run_replay(&options);
    rte_eal_cleanup();
    return succeeded ? EXIT_SUCCESS : EXIT_FAILURE;
}
