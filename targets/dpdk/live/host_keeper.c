#include "targets/dpdk/live/host_keeper.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <sys/socket.h>
#include <unistd.h>

#include "targets/dpdk/complain.h"
#include "targets/dpdk/control/unix_socket.h"

#define LOOK_MILLISECONDS 50

static bool is_readable_soon(int descriptor)
{
    return poll(&(struct pollfd){.fd = descriptor, .events = POLLIN}, 1, LOOK_MILLISECONDS) > 0;
}

/* Returns -1 for a process that cannot be seen. Its heartbeat then has to do. */
static int open_status(int connection)
{
    struct ucred peer = {0};
    socklen_t size = sizeof peer;
    char path[32];

    getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &peer, &size);
    (void)snprintf(path, sizeof path, "/proc/%d/stat", peer.pid);
    return open(path, O_RDONLY | O_CLOEXEC);
}

/* This tells a stopped host at once from one that only waits for a core. */
static bool is_stopped(int status)
{
    char line[64] = "";
    const char *name_end = pread(status, line, sizeof line - 3, 0) > 0 ? strrchr(line, ')') : NULL;

    return name_end && name_end[2] == 'T';
}

static void set_presence(const struct host_keeper *keeper, bool is_present)
{
    for (uint32_t i = 0; i < keeper->link->lane_count; i++)
        if (atomic_exchange(&keeper->workers[i].watch.is_present, is_present) != is_present)
            bell_ring(keeper->workers[i].thread.bell);
}

static void keep(const struct host_keeper *keeper, int connection)
{
    int status = open_status(connection);

    set_presence(keeper, true);
    if (link_give(keeper->link, connection))
        while (!keeper->stops && !is_readable_soon(connection))
            set_presence(keeper, !is_stopped(status));
    if (status >= 0)
        close(status);
    if (keeper->stops)
        return;
    set_presence(keeper, false);
    for (uint32_t i = 0; i < keeper->link->lane_count; i++)
        thread_visit(&keeper->workers[i].thread, nic_worker_lose_host, &keeper->workers[i], NULL);
    close(connection);
}

static void *run(void *argument)
{
    const struct host_keeper *keeper = argument;

    while (!keeper->stops) {
        int connection = accept4(keeper->listener, NULL, NULL, SOCK_CLOEXEC);

        if (connection >= 0)
            keep(keeper, connection);
        else if (!keeper->stops)
            nap(LOOK_MILLISECONDS * MILLISECOND);
    }
    return NULL;
}

bool host_keeper_start(struct host_keeper *keeper, const char *folder)
{
    keeper->listener = unix_listen(folder, LINK_SOCKET);
    if (keeper->listener >= 0 && !(errno = pthread_create(&keeper->thread, NULL, run, keeper)))
        return true;
    return complain("%s/%s: %s", folder, LINK_SOCKET, strerror(errno));
}

/* The connection stays open, so that the host learns of our end only when the process has ended. */
void host_keeper_stop(struct host_keeper *keeper)
{
    keeper->stops = true;
    shutdown(keeper->listener, SHUT_RDWR);
    pthread_join(keeper->thread, NULL);
    close(keeper->listener);
}
