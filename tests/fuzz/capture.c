/* The input is a capture file. Mapped, and read like a pipe, it must give the same frames. */
#include <sys/mman.h>
#include <unistd.h>
#include <zlib.h>

#include "targets/dpdk/capture/capture.h"
#include "tests/fuzz/check.h"

#define PREVIEW_LEAD 3

static const uint8_t *input;
static uint8_t *mapping;
static bool can_map;

void *__real_mmap(void *at, size_t size, int protection, int flags, int descriptor, off_t offset);
int __real_munmap(void *at, size_t size);

/* ASan does not know where a mapped file ends. */
void *__wrap_mmap(void *at, size_t size, int protection, int flags, int descriptor, off_t offset)
{
    if (descriptor < 0 || !input)
        return __real_mmap(at, size, protection, flags, descriptor, offset);
    return can_map ? mapping = exact_copy(input, size) : MAP_FAILED;
}

int __wrap_munmap(void *at, size_t size)
{
    if (at != mapping)
        return __real_munmap(at, size);
    free(mapping);
    mapping = NULL;
    return 0;
}

static uint32_t add_to_sum(uint32_t sum, const uint8_t *bytes, uint32_t length)
{
    /* ASan does not see what zlib reads. */
    uint8_t *copy = exact_copy(bytes, length);

    sum = adler32(sum, copy, length);
    free(copy);
    return sum;
}

static uint64_t sum_of_frames(const char *path)
{
    char error[CAPTURE_ERROR_SIZE] = "";
    struct capture *capture = capture_open(path, error);
    uint64_t sum = 0;
    uint32_t length;

    if (!capture) {
        CHECK(!strncmp(error, path, strlen(path)));
        return 0;
    }
    for (struct capture_frame frame; capture_next(capture, &frame);) {
        CHECK(frame.length <= CAPTURE_LARGEST_FRAME && frame.length <= frame.wire_length);
        sum = 31 * sum + add_to_sum(1, frame.data, frame.length) + frame.nanoseconds;
        for (const uint8_t *next; (next = capture_preview(capture, PREVIEW_LEAD, &length));)
            add_to_sum(1, next, length);
    }
    CHECK(!can_map || capture_position(capture) <= capture_size(capture));
    CHECK(capture_problem(capture) || !capture_failed(capture));
    capture_close(capture);
    return sum;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static char path[32];
    static int file;

    if (!file) {
        file = memfd_create("capture", 0);
        (void)snprintf(path, sizeof path, "/proc/self/fd/%d", file);
    }
    CHECK(pwrite(file, data, size, 0) == (ssize_t)size && !ftruncate(file, size));
    input = data;
    can_map = true;
    uint64_t sum = sum_of_frames(path);
    can_map = false;
    CHECK(sum_of_frames(path) == sum);
    input = NULL;
    return 0;
}
