#include "targets/dpdk/capture/capture.h"
#include "targets/dpdk/capture/formats.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct capture_writer {
    FILE *file;
    int error; /* The errno of the first write that failed. */
    char buffer[256 << 10];
    char path[];
};

static void put(struct capture_writer *writer, const void *bytes, size_t count)
{
    if (count > 0 && writer->error == 0 && fwrite_unlocked(bytes, 1, count, writer->file) != count)
        writer->error = errno;
}

static void describe(char error[CAPTURE_ERROR_SIZE], const char *path, int cause)
{
    snprintf(error, CAPTURE_ERROR_SIZE, "%.300s: cannot be written: %s", path, strerror(cause));
}

struct capture_writer *capture_writer_open(const char *path, char error[CAPTURE_ERROR_SIZE])
{
    static const struct {
        uint32_t magic;
        uint16_t major_version, minor_version;
        uint32_t reserved[2];
        uint32_t snap_length, link_type;
    } header = {PCAP_MAGIC_MICROSECONDS, 2, 4, {0, 0}, CAPTURE_LARGEST_FRAME, LINK_TYPE_ETHERNET};

    size_t path_size = strlen(path) + 1;
    struct capture_writer *writer = malloc(sizeof *writer + path_size);
    FILE *file = writer != NULL ? fopen(path, "wbe") : NULL;
    if (file == NULL) {
        describe(error, path, errno);
        free(writer);
        return NULL;
    }
    writer->file = file;
    writer->error = 0;
    memcpy(writer->path, path, path_size);
    setvbuf(file, writer->buffer, _IOFBF, sizeof writer->buffer);
    put(writer, &header, sizeof header);
    return writer;
}

void capture_write(struct capture_writer *writer, uint64_t nanoseconds, uint32_t wire_length,
                   const uint8_t *head, uint32_t head_length, const uint8_t *tail,
                   uint32_t tail_length)
{
    uint32_t length = head_length + tail_length;
    const uint32_t record[] = {
        (uint32_t)(nanoseconds / 1000000000),
        (uint32_t)(nanoseconds % 1000000000 / 1000),
        length,
        wire_length > length ? wire_length : length,
    };

    put(writer, record, sizeof record);
    put(writer, head, head_length);
    put(writer, tail, tail_length);
}

bool capture_writer_close(struct capture_writer *writer, char error[CAPTURE_ERROR_SIZE])
{
    if (fclose(writer->file) != 0 && writer->error == 0)
        writer->error = errno;

    bool written = writer->error == 0;
    if (!written)
        describe(error, writer->path, writer->error);
    free(writer);
    return written;
}
