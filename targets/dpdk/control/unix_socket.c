#include "targets/dpdk/control/unix_socket.h"

#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

static bool join(int descriptor, const struct sockaddr_un *address)
{
    return !connect(descriptor, (const struct sockaddr *)address, sizeof *address);
}

static bool take_over(int descriptor, const struct sockaddr_un *address)
{
    if (join(descriptor, address)) {
        errno = EADDRINUSE;
        return false;
    }
    unlink(address->sun_path);
    return !bind(descriptor, (const struct sockaddr *)address, sizeof *address) &&
           !listen(descriptor, SOMAXCONN);
}

static int open_socket(const char *folder, const char *name,
                       bool (*use)(int, const struct sockaddr_un *))
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    int at = open(folder, O_PATH | O_CLOEXEC);
    if (at < 0)
        return -1;

    (void)snprintf(address.sun_path, sizeof address.sun_path, "/proc/self/fd/%d/%s", at, name);
    int descriptor = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    bool is_open = descriptor >= 0 && use(descriptor, &address);
    int cause = errno;
    close(at);
    if (!is_open && descriptor >= 0)
        close(descriptor);
    errno = cause;
    return is_open ? descriptor : -1;
}

int unix_listen(const char *folder, const char *name)
{
    return open_socket(folder, name, take_over);
}

int unix_connect(const char *folder, const char *name)
{
    return open_socket(folder, name, join);
}
