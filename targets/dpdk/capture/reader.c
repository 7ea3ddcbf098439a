#include "targets/dpdk/capture/reader.h"

#include "targets/dpdk/capture/formats.h"

#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

/* A longer name would push the cause out of a message. */
#define LONGEST_NAME 300

static bool no_more_frames(struct capture *capture, struct capture_frame *frame)
{
    (void)capture;
    (void)frame;
    return false;
}

bool reader_fail(struct capture *capture, const char *format, ...)
{
    int used = snprintf(capture->problem, sizeof capture->problem, "%s: ", capture->name);
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(capture->problem + used, sizeof capture->problem - used, format, arguments);
    va_end(arguments);
    capture->failed = true;
    capture->next = no_more_frames;
    return false;
}

static bool warn(struct capture *capture, const char *state, const char *cause)
{
    snprintf(capture->problem, sizeof capture->problem, "%s: %s at byte %" PRIu64 " (%s)",
             capture->name, state, window_position(&capture->window), cause);
    capture->next = no_more_frames;
    return false;
}

bool reader_damaged(struct capture *capture, const char *cause)
{
    return warn(capture, "damaged, so reading stopped", cause);
}

bool reader_ran_out(struct capture *capture)
{
    const struct window *window = &capture->window;

    if (window->error == EINTR)
        return warn(capture, "reading stopped", "interrupted");
    if (window->error != 0)
        return reader_fail(capture, "%s", strerror(window->error));
    if (window_ready(window) > 0 || window_position(window) < window->file_size)
        return warn(capture, "cut short, so reading stopped", "the last record is truncated");
    capture->next = no_more_frames;
    return false;
}

static bool refuse_unknown_format(struct capture *capture, const uint8_t magic[4])
{
    static const struct {
        const char *magic;
        const char *tool;
    } compressions[] = {
        {"\x1f\x8b", "gzip"},       {"\x28\xb5\x2f\xfd", "zstd"},
        {"\xfd\x37\x7a\x58", "xz"}, {"\x04\x22\x4d\x18", "lz4"},
        {"BZh", "bzip2"},
    };

    for (size_t i = 0; i < sizeof compressions / sizeof *compressions; i++) {
        const char *tool = compressions[i].tool;
        if (memcmp(magic, compressions[i].magic, strlen(compressions[i].magic)) == 0)
            return reader_fail(capture, "is compressed with %s; pipe `%s -dc` into `-r -`", tool,
                               tool);
    }
    return reader_fail(capture, "is not a pcap or pcapng capture");
}

static bool is_pcap_magic(uint32_t magic)
{
    return magic == PCAP_MAGIC_MICROSECONDS || magic == PCAP_MAGIC_NANOSECONDS;
}

static bool begin(struct capture *capture)
{
    const uint8_t *start = window_peek(&capture->window, 4);

    if (start == NULL && capture->window.error != 0)
        return reader_ran_out(capture);
    if (start == NULL && window_ready(&capture->window) == 0)
        return reader_fail(capture, "is empty, not a capture");
    if (start == NULL)
        return reader_fail(capture, "is not a pcap or pcapng capture");

    uint32_t magic = reader_u32(capture, start);
    if (magic == PCAPNG_SECTION_HEADER)
        return pcapng_begin(capture);
    capture->swapped = is_pcap_magic(__builtin_bswap32(magic));
    if (capture->swapped || is_pcap_magic(magic))
        return pcap_begin(capture);
    return refuse_unknown_format(capture, start);
}

struct capture *capture_open(const char *path, char error[CAPTURE_ERROR_SIZE])
{
    struct capture *capture = calloc(1, sizeof *capture + LONGEST_NAME + 1);
    int cause = capture == NULL ? ENOMEM : window_open(&capture->window, path);

    if (cause != 0) {
        snprintf(error, CAPTURE_ERROR_SIZE, "%.*s: %s", LONGEST_NAME, path,
                 cause == EISDIR ? "is a folder, not a capture" : strerror(cause));
        free(capture);
        return NULL;
    }
    snprintf(capture->name, LONGEST_NAME + 1, "%s",
             strcmp(path, "-") == 0 ? "standard input" : path);
    if (!begin(capture)) {
        memcpy(error, capture->problem, CAPTURE_ERROR_SIZE);
        capture_close(capture);
        return NULL;
    }
    return capture;
}

bool capture_next(struct capture *capture, struct capture_frame *frame)
{
    return capture->next(capture, frame);
}

const char *capture_problem(const struct capture *capture)
{
    return capture->problem[0] != '\0' ? capture->problem : NULL;
}

bool capture_failed(const struct capture *capture)
{
    return capture->failed;
}

uint64_t capture_position(const struct capture *capture)
{
    return window_position(&capture->window);
}

uint64_t capture_size(const struct capture *capture)
{
    return capture->window.file_size;
}

void capture_close(struct capture *capture)
{
    if (capture == NULL)
        return;
    window_close(&capture->window);
    free(capture->interfaces);
    free(capture);
}
