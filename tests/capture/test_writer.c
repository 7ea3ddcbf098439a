#include "tests/capture/fixtures.h"

static void joins_head_and_tail(void **state)
{
    static const uint8_t bytes[] = {5, 6, 7, 8, 9};
    const char *path = file_with("old contents", 12);
    char error[CAPTURE_ERROR_SIZE];
    struct capture_writer *writer = capture_writer_open(path, error);

    (void)state;
    capture_write(writer, UINT64_C(1700000000123456789), 60, bytes, 2, bytes + 2, 3);
    capture_write(writer, 0, 5, NULL, 0, bytes, 5);
    capture_write(writer, 0, 0, bytes, 5, NULL, 0);
    assert_true(capture_writer_close(writer, error));

    struct capture *capture = capture_open(path, error);
    expect_frame(capture, 5, 60, UINT64_C(1700000000123456000));
    expect_frame(capture, 5, 5, 0);
    expect_frame(capture, 5, 5, 0);
    expect_end(capture, NULL);
}

static void reports_a_full_disk(void **state)
{
    char error[CAPTURE_ERROR_SIZE];

    (void)state;
    assert_false(capture_writer_close(capture_writer_open("/dev/full", error), error));
    expect_text(error, "/dev/full: cannot be written: No space left");
}

static void reports_a_missing_folder(void **state)
{
    char error[CAPTURE_ERROR_SIZE];

    (void)state;
    assert_null(capture_writer_open("no-such/out.pcap", error));
    expect_text(error, "no-such/out.pcap: cannot be written: No such file");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(joins_head_and_tail),
        cmocka_unit_test(reports_a_full_disk),
        cmocka_unit_test(reports_a_missing_folder),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
