#include "targets/dpdk/capture/formats.h"
#include "targets/dpdk/capture/reader.h"

#define FILE_HEADER_SIZE 24
#define RECORD_HEADER_SIZE 16

static bool pcap_next(struct capture *capture, struct capture_frame *frame)
{
    const uint8_t *record = window_peek(&capture->window, RECORD_HEADER_SIZE);
    if (record == NULL)
        return reader_ran_out(capture);

    uint32_t length = reader_u32(capture, record + 8);
    if (length > CAPTURE_LARGEST_FRAME)
        return reader_damaged(capture, "a frame has an impossible length");
    record = window_peek(&capture->window, RECORD_HEADER_SIZE + length);
    if (record == NULL)
        return reader_ran_out(capture);

    uint32_t wire_length = reader_u32(capture, record + 12);
    *frame = (struct capture_frame){
        .data = record + RECORD_HEADER_SIZE,
        .length = length,
        .wire_length = wire_length > length ? wire_length : length,
        .nanoseconds = reader_u32(capture, record) * NANOSECONDS_PER_SECOND +
                       (uint64_t)reader_u32(capture, record + 4) * capture->pcap_tick_nanoseconds,
    };
    window_consume(&capture->window, RECORD_HEADER_SIZE + length);
    if (capture->previewed_frames) {
        capture->previewed_frames--;
        capture->previewed_bytes -= RECORD_HEADER_SIZE + length;
    }
    return true;
}

const uint8_t *capture_preview(struct capture *capture, uint32_t lead, uint32_t *length)
{
    size_t ready = window_ready(&capture->window);
    size_t frame_at = capture->previewed_bytes + RECORD_HEADER_SIZE;

    if (capture->next != pcap_next || capture->previewed_frames >= lead || frame_at > ready)
        return NULL;
    const uint8_t *frame = window_peek(&capture->window, frame_at) + frame_at;
    *length = reader_u32(capture, frame - RECORD_HEADER_SIZE + 8);
    if (*length > ready - frame_at)
        return NULL;
    capture->previewed_frames++;
    capture->previewed_bytes = frame_at + *length;
    window_foresee(&capture->window, capture->previewed_bytes);
    return frame;
}

static bool pcap_next_as_ethernet(struct capture *capture, struct capture_frame *frame)
{
    return pcap_next(capture, frame) &&
           reader_make_ethernet(capture, capture->pcap_link_type, frame);
}

bool pcap_begin(struct capture *capture)
{
    const uint8_t *header = window_peek(&capture->window, FILE_HEADER_SIZE);
    if (header == NULL)
        return reader_fail(capture, "is cut short inside its pcap header");

    uint16_t version = reader_u16(capture, header + 4);
    if (version != 2)
        return reader_fail(capture, "has the unknown pcap version %u", version);

    /* The field's upper half tells of frame check sequences, which are only padding to us. */
    uint16_t link_type = (uint16_t)reader_u32(capture, header + 20);
    if (link_type != LINK_TYPE_ETHERNET && !reader_check_link_type(capture, link_type))
        return false;
    capture->pcap_link_type = link_type;
    capture->previewed_frames = capture->previewed_bytes = 0;

    capture->pcap_tick_nanoseconds =
        reader_u32(capture, header) == PCAP_MAGIC_NANOSECONDS ? 1 : 1000;
    capture->next = link_type == LINK_TYPE_ETHERNET ? pcap_next : pcap_next_as_ethernet;
    window_consume(&capture->window, FILE_HEADER_SIZE);
    return true;
}
