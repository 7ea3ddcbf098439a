/* What is no capture, and inputs far larger than the reader's window. */
#include "tests/capture/fixtures.h"

#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#define LARGE_FRAME_COUNT 2000

static uint32_t length_of(uint32_t index)
{
    return index == 100 ? CAPTURE_LARGEST_FRAME : index * 7919 % 65536;
}

/* About 64 MB. */
static bool write_large_capture(const char *path)
{
    static uint8_t bytes[CAPTURE_LARGEST_FRAME];
    char error[CAPTURE_ERROR_SIZE];
    struct capture_writer *writer = capture_writer_open(path, error);

    for (uint32_t index = 0; index < LARGE_FRAME_COUNT; index++) {
        memset(bytes, (int)index, length_of(index));
        capture_write(writer, 0, 0, bytes, length_of(index), NULL, 0);
    }
    return capture_writer_close(writer, error);
}

static long peak_megabytes(void)
{
    struct rusage usage;

    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_maxrss / 1024;
}

static void expect_large_capture(const char *path)
{
    char error[CAPTURE_ERROR_SIZE];
    struct capture *capture = capture_open(path, error);
    struct capture_frame frame;
    long before = peak_megabytes();

    assert_non_null(capture);
    for (uint32_t index = 0, previewed = 0, length; index < LARGE_FRAME_COUNT; index++) {
        assert_true(capture_next(capture, &frame));
        assert_int_equal(frame.length, length_of(index));

        previewed = previewed > index ? previewed : index;
        for (const uint8_t *bytes; (bytes = capture_preview(capture, 3, &length));) {
            assert_true(++previewed <= index + 3);
            assert_int_equal(length, length_of(previewed));
            assert_true(!length || bytes[length - 1] == (uint8_t)previewed);
        }
        for (uint32_t at = 0; at < frame.length; at += 997)
            assert_int_equal(frame.data[at], (uint8_t)index);
    }
    assert_in_range(peak_megabytes() - before, 0, 16);
    expect_end(capture, NULL);
}

static void reads_a_large_file_in_little_memory(void **state)
{
    const char *path = file_with("", 0);

    (void)state;
    assert_true(write_large_capture(path));
    expect_large_capture(path);
}

static void reads_standard_input_in_little_memory(void **state)
{
    int ends[2], status;
    char path[32];

    (void)state;
    assert_int_equal(pipe(ends), 0);
    snprintf(path, sizeof path, "/proc/self/fd/%d", ends[1]);
    pid_t child = fork();
    if (child == 0) {
        close(ends[0]);
        _exit(!write_large_capture(path));
    }
    close(ends[1]);
    dup2(ends[0], STDIN_FILENO);
    expect_large_capture("-");
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
}

static void notices_a_file_that_shrinks(void **state)
{
    const char *path = file_with("", 0);
    char error[CAPTURE_ERROR_SIZE];
    struct capture_frame frame;

    (void)state;
    assert_true(write_large_capture(path));
    struct capture *capture = capture_open(path, error);
    assert_int_equal(truncate(path, 5 << 20), 0);
    while (capture_next(capture, &frame))
        assert_true(capture_position(capture) <= 5 << 20);
    expect_end(capture, "cut short");
}

static void says_what_a_file_is_instead(void **state)
{
    (void)state;
    expect_refusal(file_with("", 0), "is empty");
    expect_refusal(file_with("hi", 2), "is not a pcap or pcapng capture");
    expect_refusal(file_with("alert tcp any", 13), "is not a pcap or pcapng capture");
    expect_refusal(file_with("\x1f\x8b\x08\x00", 4), "gzip stream is cut short");
    expect_refusal(file_with("BZh9", 4), "compressed with bzip2");
    expect_refusal("/dev/null", "is empty");
    expect_refusal("no-such.pcap", "No such file");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_a_large_file_in_little_memory),
        cmocka_unit_test(reads_standard_input_in_little_memory),
        cmocka_unit_test(notices_a_file_that_shrinks),
        cmocka_unit_test(says_what_a_file_is_instead),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
