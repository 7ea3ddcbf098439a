/* Capture files: reads pcap and pcapng, and writes pcap. Every frame is presented as Ethernet, and
 * only those of other link types are copied. Every message is one line that begins with the file's
 * name. */
#ifndef WEIR_CAPTURE_H
#define WEIR_CAPTURE_H

#include <stdbool.h>
#include <stdint.h>

#define CAPTURE_ERROR_SIZE 512

/* libpcap's limit. A record that claims more is damaged. */
#define CAPTURE_LARGEST_FRAME 262144

struct capture;

struct capture_frame {
    const uint8_t *data;  /* Read-only, unaligned, and valid until the next call. */
    uint32_t length;      /* From 0 to CAPTURE_LARGEST_FRAME. */
    uint32_t wire_length; /* More than `length` where a snap length cut the frame. */
    uint64_t nanoseconds; /* Since 1970. */
};

/* `path` is a file, a pipe, "-" for standard input, or a folder of files. Each may be gzipped.
 * Returns NULL with `error` set. */
struct capture *capture_open(const char *path, char error[CAPTURE_ERROR_SIZE]);

/* Returns false after the last frame that can be read. */
bool capture_next(struct capture *capture, struct capture_frame *frame);

/* Shows a frame that is yet to come, each once and in order, and at most `lead` frames ahead. It
 * is valid until capture_next. Only a hint: NULL when there is none at hand, and always for formats
 * other than Ethernet in pcap. */
const uint8_t *capture_preview(struct capture *capture, uint32_t lead, uint32_t *length);

/* Why the frames ended before the file did, or NULL. */
const char *capture_problem(const struct capture *capture);

/* Whether that problem is an error: the file could not be read, or went on with frames of a
 * link type that Weir does not read. Otherwise it is a warning: the file is cut short or damaged.
 */
bool capture_failed(const struct capture *capture);

/* How many frames so far a snap length had cut. */
uint64_t capture_cut_frames(const struct capture *capture);

/* In bytes as they are stored. The size of a pipe is 0. */
uint64_t capture_position(const struct capture *capture);
uint64_t capture_size(const struct capture *capture);

void capture_close(struct capture *capture);

struct capture_writer;

/* Writes microsecond times, which every tool reads. Returns NULL with `error` set. */
struct capture_writer *capture_writer_open(const char *path, char error[CAPTURE_ERROR_SIZE]);

/* The frame is `head`, then `tail`; either may be empty. A failure shows on closing. */
void capture_write(struct capture_writer *writer, uint64_t nanoseconds, uint32_t wire_length,
                   const uint8_t *head, uint32_t head_length, const uint8_t *tail,
                   uint32_t tail_length);

/* Returns false, with `error` set, if some frames could not be written. */
bool capture_writer_close(struct capture_writer *writer, char error[CAPTURE_ERROR_SIZE]);

#endif
