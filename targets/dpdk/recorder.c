#include "targets/dpdk/recorder.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "targets/dpdk/complain.h"

#define WIRE_PORT 1

static bool open_writer(struct recorder *recorder, uint32_t port, const char *path)
{
    char error[CAPTURE_ERROR_SIZE];

    recorder->writers[port] = capture_writer_open(path, error);
    return recorder->writers[port] || complain("%s", error);
}

static bool is_same_file(const char *path, const char *other)
{
    struct stat a, b;

    return !stat(path, &a) && !stat(other, &b) && a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

static bool open_beside(struct recorder *recorder, uint32_t port)
{
    const char *wire_path = recorder->options->write, *capture = recorder->options->read;
    const char *suffix = strrchr(wire_path, '.');
    char path[PATH_MAX + sizeof ".port511.pcap"];
    struct stat status;

    if (lstat(wire_path, &status) || !S_ISREG(status.st_mode)) {
        complain("warning: the frames for port %u are not written, since %s is no plain file", port,
                 wire_path);
        return true;
    }
    size_t stem =
        suffix && !strcmp(suffix, ".pcap") ? (size_t)(suffix - wire_path) : strlen(wire_path);
    (void)snprintf(path, sizeof path, "%.*s.port%u.pcap", (int)stem, wire_path, port);
    if (is_same_file(path, strcmp(capture, "-") ? capture : "/dev/stdin"))
        return complain("%s: writing port %u's frames would overwrite the capture", path, port);
    return open_writer(recorder, port, path);
}

bool recorder_open(struct recorder *recorder, const struct options *options)
{
    recorder->options = options;
    recorder->was_tried[WIRE_PORT] = true;
    return !options->write || open_writer(recorder, WIRE_PORT, options->write);
}

void recorder_write(struct recorder *recorder, const struct p4_output *out,
                    const struct capture_frame *cause)
{
    uint32_t port = out->port % RECORDER_PORTS;

    if (!recorder->was_tried[port]) {
        recorder->was_tried[port] = true;
        recorder->has_failed |= !open_beside(recorder, port);
    }
    /* The host may release earlier frames too, but holds none that a snap length has cut. */
    bool is_as_long = out->head_length + out->tail_length == cause->length;

    if (recorder->writers[port])
        capture_write(recorder->writers[port], cause->nanoseconds,
                      is_as_long ? cause->wire_length : 0, out->head, out->head_length, out->tail,
                      out->tail_length);
}

bool recorder_close(struct recorder *recorder)
{
    char error[CAPTURE_ERROR_SIZE];
    bool succeeded = !recorder->has_failed;

    for (int port = 0; port < RECORDER_PORTS; port++)
        if (recorder->writers[port] && !capture_writer_close(recorder->writers[port], error))
            succeeded = complain("%s", error);
    return succeeded;
}
