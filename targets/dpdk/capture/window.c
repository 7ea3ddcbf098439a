#include "targets/dpdk/capture/window.h"

#include "targets/dpdk/capture/gunzip.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

/* Multiples of every page size. A pipe is read in steps that stay in the cache. */
#define MAPPING_STEP ((size_t)2 << 20)
#define PIPE_STEP ((size_t)256 << 10)

static size_t smaller(size_t a, size_t b)
{
    return a < b ? a : b;
}

/* Only the pages that get used cost memory. */
static int make_buffer(struct window *window)
{
    window->capacity = WINDOW_LARGEST_PEEK + PIPE_STEP;
    window->base =
        mmap(NULL, window->capacity, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return window->base == MAP_FAILED ? errno : 0;
}

static int map_input(struct window *window)
{
    struct stat status;

    if (fstat(window->descriptor, &status) != 0)
        return errno;
    if (S_ISDIR(status.st_mode))
        return EISDIR;
    if (S_ISREG(status.st_mode) && status.st_size > 0) {
        window->capacity = status.st_size;
        window->base = mmap(NULL, window->capacity, PROT_READ, MAP_PRIVATE, window->descriptor, 0);
        if (window->base != MAP_FAILED) {
            window->file_size = status.st_size;
            madvise(window->base, window->capacity, MADV_SEQUENTIAL);
            return 0;
        }
    }
    /* What cannot be mapped is read like a pipe. */
    return make_buffer(window);
}

int window_open(struct window *window, const char *path)
{
    *window = (struct window){
        .descriptor = strcmp(path, "-") == 0 ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                             : open(path, O_RDONLY | O_CLOEXEC),
    };
    if (window->descriptor < 0)
        return errno;

    int error = map_input(window);
    if (error != 0) {
        close(window->descriptor);
        window->base = NULL;
    }
    return error;
}

int window_inflate(struct window *window)
{
    struct window inflated = {.descriptor = -1};
    int error = make_buffer(&inflated);

    if (error != 0)
        return error;
    inflated.gunzip = gunzip_open(window);
    if (inflated.gunzip == NULL) {
        munmap(inflated.base, inflated.capacity);
        return ENOMEM;
    }
    *window = inflated;
    return 0;
}

void window_close(struct window *window)
{
    if (window->base == NULL)
        return;
    munmap(window->base, window->capacity);
    if (window->gunzip != NULL)
        gunzip_close(window->gunzip);
    else
        close(window->descriptor);
    *window = (struct window){0};
}

static void slide_mapping(struct window *window, size_t count)
{
    size_t behind = window->cursor / MAPPING_STEP * MAPPING_STEP;
    size_t fresh = window->end / MAPPING_STEP * MAPPING_STEP;
    size_t end = (window->cursor + count + MAPPING_STEP - 1) / MAPPING_STEP * MAPPING_STEP;
    struct stat status;

    if (behind > window->released) {
        madvise(window->base + window->released, behind - window->released, MADV_DONTNEED);
        window->released = behind;
    }

    /* Touching a page that the file has lost since it was mapped would raise SIGBUS. */
    end = smaller(end, window->capacity);
    if (fstat(window->descriptor, &status) == 0)
        end = smaller(end, status.st_size);
    window->end = end > window->cursor ? end : window->cursor;

    /* One call in place of many page faults. Where the kernel lacks it, the faults do the work. */
    if (window->end > fresh)
        madvise(window->base + fresh, window->end - fresh, MADV_POPULATE_READ);
}

/* Returns 0 at the end, with `error` set if that came early. */
static size_t read_step(struct window *window, uint8_t *to)
{
    if (window->gunzip != NULL) {
        size_t made = gunzip_read(window->gunzip, to, PIPE_STEP);
        window->error = window->gunzip->source.error;
        return made;
    }

    /* EINTR is not retried, so that a signal can stop a reader whose writer is silent. */
    ssize_t got = read(window->descriptor, to, PIPE_STEP);
    window->error = got < 0 ? errno : 0;
    return got < 0 ? 0 : got;
}

static void slide_pipe(struct window *window, size_t count)
{
    window->end = window_ready(window);
    memmove(window->base, window->base + window->cursor, window->end);
    window->discarded += window->cursor;
    window->cursor = window->prefetched = 0;

    while (window->end < count) {
        size_t got = read_step(window, window->base + window->end);
        if (got == 0)
            return;
        window->end += got;
    }
}

bool window_slide(struct window *window, size_t count)
{
    if (window->file_size != 0)
        slide_mapping(window, count);
    else
        slide_pipe(window, count);
    return window_ready(window) >= count;
}
