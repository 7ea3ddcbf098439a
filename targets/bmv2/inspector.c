/* The extern inside bmv2. Its engine, banks and reports are those of the software NIC, whose own
 * P4 pipeline stays empty and never runs. The driver reaches them through a socket. */
#include "targets/bmv2/inspector.h"

#include <pthread.h>
#include <signal.h>
#include <stdlib.h>

#include "targets/dpdk/complain.h"
#include "targets/dpdk/control/server.h"
#include "targets/dpdk/nic.h"
#include "targets/dpdk/stats.h"

#define SOCKET_NAME "nic.sock"

static struct nic *nic;
static pthread_mutex_t between_packets = PTHREAD_MUTEX_INITIALIZER;

void inspector_run(uint8_t *frame, uint32_t length, struct weir_dpi_request *request,
                   struct weir_host *message, struct weir_dpi_result *result)
{
    struct nic_core *core = &nic->cores[0];

    pthread_mutex_lock(&between_packets);
    core->frame.bytes = frame;
    core->frame.length = length;
    core->frame.seconds = clock_read(CLOCK_REALTIME) / SECOND;
    p4_extern_weir_dpi(core, request, message, result);
    pthread_mutex_unlock(&between_packets);
}

static bool run_nic_command(void *subject, struct request *request)
{
    const struct service services[] = {{NIC_COMMANDS, subject}, {0}};

    pthread_mutex_lock(&between_packets);
    bool succeeded = request_run(request, services);
    pthread_mutex_unlock(&between_packets);
    return succeeded;
}

/* The driver replaces the counts of frames, which only the switch has. */
static bool answer_stats(void *subject, struct request *request)
{
    nic_report(subject, request->reply);
    nic_report_state(subject, request->reply);
    stats_set_cpu_seconds(request->reply, "nic", cpu_seconds());
    return true;
}

static bool go_on(void *subject)
{
    (void)subject;
    return true;
}

static void *serve(void *folder)
{
    static const struct command commands[] = {
        {"load_bank", run_nic_command},
        {"free_bank", run_nic_command},
        {"flows", run_nic_command},
        {"stats", answer_stats},
        {0},
    };
    const struct service services[] = {{commands, nic}, {0}};

    server_run(folder, SOCKET_NAME, services, go_on, NULL);
    _Exit(EXIT_FAILURE);
}

/* bmv2 gives a module no arguments, so control_plane/bmv2/switch.py sets these variables. */
__attribute__((constructor)) static void start(void)
{
    char *folder = getenv("WEIR_BMV2_FOLDER");
    const struct options options = {
        .workers = 1,
        .midstream = true,
        .no_checksums = getenv("WEIR_BMV2_NO_CHECKSUMS"),
        .no_prefilter = getenv("WEIR_BMV2_NO_PREFILTER"),
    };
    pthread_t thread;

    if (!folder) {
        complain("this module needs a run folder; `weir run --target bmv2` starts it");
        _Exit(EXIT_FAILURE);
    }
    (void)signal(SIGPIPE, SIG_IGN);
    if (!(nic = nic_open(&options)) || pthread_create(&thread, NULL, serve, folder))
        _Exit(EXIT_FAILURE);
}
