/* Builds capture files in memory, and checks what the reader makes of them. */
#ifndef WEIR_TESTS_CAPTURE_FIXTURES_H
#define WEIR_TESTS_CAPTURE_FIXTURES_H

#include "targets/dpdk/capture/capture.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#define MOST_RECORDS 32

struct sample {
    uint8_t bytes[4096];
    size_t size;
    bool big_endian;

    /* Where the file may end without being cut short, and the frames that it has by then. */
    size_t record_ends[MOST_RECORDS];
    size_t frames_before[MOST_RECORDS];
    size_t record_count;
    size_t frame_count;
};

void put_number(struct sample *sample, uint64_t value, size_t size);
/* Bytes that depend on the frame's length, as `expect_frame` wants them. */
void put_frame(struct sample *sample, uint32_t length);
void end_record(struct sample *sample);

/* The path of a file with these contents, which lasts until the next call. */
const char *file_with(const void *bytes, size_t size);

struct capture *open_sample(const struct sample *sample);
void expect_frame(struct capture *capture, uint32_t length, uint32_t wire_length,
                  uint64_t nanoseconds);
/* `problem` is a part of the message, or NULL for a clean end. Closes the capture. */
void expect_end(struct capture *capture, const char *problem);
void expect_refusal(const char *path, const char *cause);
void expect_text(const char *message, const char *part);

void check_every_truncation(const struct sample *sample);
void check_every_flipped_bit(const struct sample *sample);

#endif
