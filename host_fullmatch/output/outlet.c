#include "host_fullmatch/output/outlet.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

int outlet_open(struct outlet *outlet, const char *path, bool is_live)
{
    int flags = O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC | (is_live ? O_NONBLOCK : O_TRUNC);
    int descriptor = open(path, flags, 0666);
    int error = errno;
    if (descriptor < 0 && error == ENXIO) {
        /* A pipe opens only while it has a reader. The real one may come later. */
        int reader = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
        if (reader >= 0) {
            descriptor = open(path, flags, 0666);
            close(reader);
        }
    }
    if (descriptor < 0)
        return error;
    struct stat status;
    *outlet = (struct outlet){
        .descriptor = descriptor,
        .is_pipe = fstat(descriptor, &status) == 0 && S_ISFIFO(status.st_mode),
    };
    return 0;
}

/* A pipe keeps a write in one piece only up to PIPE_BUF. */
static size_t atomic_length(const char *lines, size_t length)
{
    if (length <= PIPE_BUF)
        return length;
    size_t whole = PIPE_BUF;
    while (whole > 0 && lines[whole - 1] != '\n')
        whole--;
    if (whole > 0)
        return whole;
    const char *end = memchr(lines + PIPE_BUF, '\n', length - PIPE_BUF);
    return end ? (size_t)(end + 1 - lines) : length;
}

int outlet_write(struct outlet *outlet, const char *lines, size_t length, size_t *done)
{
    if (outlet->is_mid_line && *done == 0) {
        if (write(outlet->descriptor, "\n", 1) != 1)
            return errno;
        outlet->is_mid_line = false;
    }
    const char *rest = lines + *done;
    size_t left = length - *done;
    ssize_t count =
        write(outlet->descriptor, rest, outlet->is_pipe ? atomic_length(rest, left) : left);
    if (count <= 0)
        return count == 0 ? EIO : errno == EINTR ? 0 : errno;
    *done += count;
    outlet->is_mid_line = rest[count - 1] != '\n';
    return 0;
}

void outlet_abandon_line(struct outlet *outlet, size_t written)
{
    struct stat status;
    off_t end = lseek(outlet->descriptor, 0, SEEK_CUR);
    /* Where the piece cannot be taken back, the next write ends its line. */
    if (written > 0 && fstat(outlet->descriptor, &status) == 0 && status.st_size == end &&
        ftruncate(outlet->descriptor, end - (off_t)written) == 0)
        outlet->is_mid_line = false;
}
