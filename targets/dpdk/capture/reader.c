#include "targets/dpdk/capture/reader.h"

#include "targets/dpdk/capture/folder.h"
#include "targets/dpdk/capture/formats.h"
#include "targets/dpdk/capture/gunzip.h"

#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#define GZIP_MAGIC "\x1f\x8b"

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

bool reader_fail_as_other_file(struct capture *capture, const char *cause)
{
    capture->is_other_file = true;
    return reader_fail(capture, "%s", cause);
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
    if (window->gunzip != NULL && window->gunzip->damage != NULL)
        return reader_damaged(capture, window->gunzip->damage);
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
        {GZIP_MAGIC, "gzip"},       {"\x28\xb5\x2f\xfd", "zstd"},
        {"\xfd\x37\x7a\x58", "xz"}, {"\x04\x22\x4d\x18", "lz4"},
        {"BZh", "bzip2"},
    };

    for (size_t i = 0; i < sizeof compressions / sizeof *compressions; i++) {
        const char *tool = compressions[i].tool;
        if (memcmp(magic, compressions[i].magic, strlen(compressions[i].magic)) == 0)
            return reader_fail(capture, "is compressed with %s; pipe `%s -dc` into `-r -`", tool,
                               tool);
    }
    return reader_fail_as_other_file(capture, "is not a pcap or pcapng capture");
}

static bool is_pcap_magic(uint32_t magic)
{
    return magic == PCAP_MAGIC_MICROSECONDS || magic == PCAP_MAGIC_NANOSECONDS;
}

static bool begin(struct capture *capture)
{
    const uint8_t *start = window_peek(&capture->window, 4);

    if (start != NULL && memcmp(start, GZIP_MAGIC, 2) == 0) {
        int cause = window_inflate(&capture->window);
        if (cause != 0)
            return reader_fail(capture, "%s", strerror(cause));
        start = window_peek(&capture->window, 4);
        if (start == NULL && capture->window.gunzip->damage != NULL)
            return reader_fail(capture, "%s", capture->window.gunzip->damage);
    }
    if (start == NULL && capture->window.error != 0)
        return reader_ran_out(capture);
    if (start == NULL && window_ready(&capture->window) == 0)
        return reader_fail_as_other_file(capture, "is empty, not a capture");
    if (start == NULL)
        return reader_fail_as_other_file(capture, "is not a pcap or pcapng capture");

    uint32_t magic = reader_u32(capture, start);
    if (magic == PCAPNG_SECTION_HEADER)
        return pcapng_begin(capture);
    capture->swapped = is_pcap_magic(__builtin_bswap32(magic));
    if (capture->swapped || is_pcap_magic(magic))
        return pcap_begin(capture);
    return refuse_unknown_format(capture, start);
}

void reader_reset(struct capture *capture, const char *path)
{
    window_close(&capture->window);
    capture->next = no_more_frames;
    capture->swapped = capture->failed = capture->is_other_file = false;
    capture->problem[0] = '\0';
    snprintf(capture->name, sizeof capture->name, "%s",
             strcmp(path, "-") == 0 ? "standard input" : path);
}

bool reader_begin(struct capture *capture, const char *path)
{
    reader_reset(capture, path);

    int cause = window_open(&capture->window, path);
    return cause == 0 ? begin(capture) : reader_fail(capture, "%s", strerror(cause));
}

struct capture *capture_open(const char *path, char error[CAPTURE_ERROR_SIZE])
{
    struct capture *capture = calloc(1, sizeof *capture);
    struct stat status;

    if (capture == NULL) {
        snprintf(error, CAPTURE_ERROR_SIZE, "%.*s: %s", LONGEST_NAME, path, strerror(ENOMEM));
        return NULL;
    }

    bool is_folder = strcmp(path, "-") != 0 && stat(path, &status) == 0 && S_ISDIR(status.st_mode);
    if (!(is_folder ? folder_begin : reader_begin)(capture, path)) {
        memcpy(error, capture->problem, CAPTURE_ERROR_SIZE);
        capture_close(capture);
        return NULL;
    }
    return capture;
}

bool capture_next(struct capture *capture, struct capture_frame *frame)
{
    if (!capture->next(capture, frame) && !(capture->folder && folder_next(capture, frame)))
        return false;
    capture->cut_frames += frame->length < frame->wire_length;
    return true;
}

uint64_t capture_cut_frames(const struct capture *capture)
{
    return capture->cut_frames;
}

const char *capture_problem(const struct capture *capture)
{
    return capture->problem[0] != '\0' ? capture->problem : NULL;
}

bool capture_failed(const struct capture *capture)
{
    return capture->failed;
}

static const struct window *stored(const struct capture *capture)
{
    return capture->window.gunzip ? &capture->window.gunzip->source : &capture->window;
}

uint64_t capture_position(const struct capture *capture)
{
    uint64_t before = capture->folder ? folder_bytes_done(capture->folder) : 0;

    return before + window_position(stored(capture));
}

uint64_t capture_size(const struct capture *capture)
{
    return capture->folder ? folder_size(capture->folder) : stored(capture)->file_size;
}

void capture_close(struct capture *capture)
{
    if (capture == NULL)
        return;
    window_close(&capture->window);
    folder_free(capture->folder);
    free(capture->interfaces);
    free(capture);
}
