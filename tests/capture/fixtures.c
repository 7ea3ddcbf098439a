#define _GNU_SOURCE
#include "tests/capture/fixtures.h"

#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

void put_number(struct sample *sample, uint64_t value, size_t size)
{
    for (size_t i = 0; i < size; i++)
        sample->bytes[sample->size++] = value >> 8 * (sample->big_endian ? size - 1 - i : i);
}

void put_frame(struct sample *sample, uint32_t length)
{
    for (uint32_t i = 0; i < length; i++)
        put_number(sample, length + i, 1);
    sample->frame_count++;
}

void end_record(struct sample *sample)
{
    sample->record_ends[sample->record_count] = sample->size;
    sample->frames_before[sample->record_count++] = sample->frame_count;
}

const char *file_with(const void *bytes, size_t size)
{
    static int descriptor = -1;
    static char path[32];

    if (descriptor >= 0)
        close(descriptor);
    descriptor = memfd_create("capture", 0);
    assert_int_equal(write(descriptor, bytes, size), size);
    snprintf(path, sizeof path, "/proc/self/fd/%d", descriptor);
    return path;
}

struct capture *open_sample(const struct sample *sample)
{
    char error[CAPTURE_ERROR_SIZE];
    struct capture *capture = capture_open(file_with(sample->bytes, sample->size), error);

    if (capture == NULL)
        fail_msg("%s", error);
    return capture;
}

void expect_frame(struct capture *capture, uint32_t length, uint32_t wire_length,
                  uint64_t nanoseconds)
{
    struct capture_frame frame;

    assert_true(capture_next(capture, &frame));
    assert_int_equal(frame.length, length);
    assert_int_equal(frame.wire_length, wire_length);
    assert_int_equal(frame.nanoseconds, nanoseconds);
    for (uint32_t i = 0; i < length; i++)
        assert_int_equal(frame.data[i], (uint8_t)(length + i));
}

void expect_text(const char *message, const char *part)
{
    if (message == NULL || strstr(message, part) == NULL || strchr(message, '\n') != NULL)
        fail_msg("'%s' is not one line with '%s'", message != NULL ? message : "", part);
}

void expect_end(struct capture *capture, const char *problem)
{
    struct capture_frame frame;

    assert_false(capture_next(capture, &frame));
    assert_false(capture_next(capture, &frame));
    if (problem == NULL)
        assert_null(capture_problem(capture));
    else
        expect_text(capture_problem(capture), problem);
    capture_close(capture);
}

void expect_refusal(const char *path, const char *cause)
{
    char error[CAPTURE_ERROR_SIZE];

    assert_null(capture_open(path, error));
    expect_text(error, path);
    expect_text(error, cause);
}

static void check_truncation(const struct sample *sample, size_t size, const char *path)
{
    char error[CAPTURE_ERROR_SIZE], warning[64];
    struct capture_frame frame;
    size_t record = 0;

    if (size < sample->record_ends[0]) {
        expect_refusal(path, "");
        return;
    }
    while (record + 1 < sample->record_count && sample->record_ends[record + 1] <= size)
        record++;

    struct capture *capture = capture_open(path, error);
    assert_non_null(capture);
    for (size_t i = 0; i < sample->frames_before[record]; i++)
        assert_true(capture_next(capture, &frame));
    assert_false(capture_next(capture, &frame));
    assert_false(capture_failed(capture));
    snprintf(warning, sizeof warning, "cut short, so reading stopped at byte %zu ",
             sample->record_ends[record]);
    expect_end(capture, size == sample->record_ends[record] ? NULL : warning);
}

void check_every_truncation(const struct sample *sample)
{
    for (size_t size = 0; size <= sample->size; size++) {
        char path[32];
        int ends[2];

        check_truncation(sample, size, file_with(sample->bytes, size));

        assert_int_equal(pipe(ends), 0);
        assert_int_equal(write(ends[1], sample->bytes, size), size);
        close(ends[1]);
        snprintf(path, sizeof path, "/proc/self/fd/%d", ends[0]);
        check_truncation(sample, size, path);
        close(ends[0]);
    }
}

/* The sanitizers do not watch mapped files, so this checks the frames' bounds itself. */
void check_every_flipped_bit(const struct sample *sample)
{
    for (size_t bit = 0; bit < 8 * sample->size; bit++) {
        struct sample damaged = *sample;
        char error[CAPTURE_ERROR_SIZE];
        struct capture_frame frame;

        damaged.bytes[bit / 8] ^= 1 << bit % 8;
        struct capture *capture = capture_open(file_with(damaged.bytes, damaged.size), error);
        if (capture == NULL)
            continue;
        while (capture_next(capture, &frame)) {
            assert_true(frame.length <= frame.wire_length);
            /* A flip may change the link type, and with it the Ethernet header is made up. */
            uint32_t header = frame.length < 14 ? frame.length : 14;
            assert_non_null(
                memmem(damaged.bytes, damaged.size, frame.data + header, frame.length - header));
        }
        assert_true(capture_problem(capture) != NULL || capture_position(capture) == sample->size);
        capture_close(capture);
    }
}
