/* What the readers of the two file formats share. */
#ifndef WEIR_CAPTURE_READER_H
#define WEIR_CAPTURE_READER_H

#include "targets/dpdk/capture/capture.h"
#include "targets/dpdk/capture/window.h"

#include <string.h>

#define NANOSECONDS_PER_SECOND UINT64_C(1000000000)

/* A longer name would push the cause out of a message. */
#define LONGEST_NAME 300

struct folder;
struct pcapng_interface;

struct capture {
    struct window window;
    bool (*next)(struct capture *capture, struct capture_frame *frame);
    bool swapped; /* The file's byte order is not ours. */

    uint32_t pcap_tick_nanoseconds;
    uint16_t pcap_link_type;
    /* What capture_preview has shown of the records that follow. */
    uint32_t previewed_frames;
    size_t previewed_bytes;

    struct pcapng_interface *interfaces;
    uint32_t interface_count;
    uint32_t interface_capacity;
    uint64_t latest_nanoseconds;

    uint64_t cut_frames;
    struct folder *folder; /* NULL for a single file. */

    bool failed;
    bool is_other_file; /* It failed for being no capture at all. */
    char problem[CAPTURE_ERROR_SIZE];
    uint8_t ethernet[CAPTURE_LARGEST_FRAME]; /* The latest frame of another link type. */
    char name[LONGEST_NAME + 1];
};

/* Closes the file that was being read. Messages then name `path`. */
void reader_reset(struct capture *capture, const char *path);
/* Resets, opens the file, and reads its header. */
bool reader_begin(struct capture *capture, const char *path);

/* Each reads a file's header and sets `next`. */
bool pcap_begin(struct capture *capture);
bool pcapng_begin(struct capture *capture);

/* Each ends the reading and returns false. `reader_ran_out` follows a peek that failed; at the
 * boundary of a record that is the ordinary end. */
bool reader_ran_out(struct capture *capture);
bool reader_damaged(struct capture *capture, const char *cause);
bool reader_fail_as_other_file(struct capture *capture, const char *cause);
bool reader_fail(struct capture *capture, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* For any link type but Ethernet. Each fails the reading if it is not one that Weir knows. */
bool reader_check_link_type(struct capture *capture, uint16_t link_type);
bool reader_make_ethernet(struct capture *capture, uint16_t link_type, struct capture_frame *frame);

static inline uint16_t reader_u16(const struct capture *capture, const uint8_t *at)
{
    uint16_t value;
    memcpy(&value, at, sizeof value);
    return capture->swapped ? __builtin_bswap16(value) : value;
}

static inline uint32_t reader_u32(const struct capture *capture, const uint8_t *at)
{
    uint32_t value;
    memcpy(&value, at, sizeof value);
    return capture->swapped ? __builtin_bswap32(value) : value;
}

static inline uint64_t reader_u64(const struct capture *capture, const uint8_t *at)
{
    uint64_t value;
    memcpy(&value, at, sizeof value);
    return capture->swapped ? __builtin_bswap64(value) : value;
}

#endif
