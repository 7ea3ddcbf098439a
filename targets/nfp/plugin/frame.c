/* The packet's bytes, which begin in CTM and may go on in an MU buffer, and their checksums. */
#include <nfp/mem_bulk.h>
#include <pif_plugin.h>
#include <pkt/pkt.h>

#include "microc/routing.h"
#include "targets/nfp/plugin/variables.h"

#define IPV4_HEADER_BYTES 20u

void weir_frame_open(WEIR_LOCAL struct weir_frame *frame, uint32_t skipped)
{
    uint32_t offset = pkt.p_offset + skipped;

    frame->length = pkt.p_len - skipped;
    frame->split = frame->length;
    if (pkt.p_is_split)
        frame->split = WEIR_MIN(frame->length, (256u << pkt.p_ctm_size) - offset);
    frame->front = (WEIR_MEM uint8_t *)pkt_ctm_ptr40(pkt.p_isl, pkt.p_pnum, offset);
    frame->back = (WEIR_MEM uint8_t *)(((uint64_t)pkt.p_muptr << 11) + offset);
}

WEIR_MEM uint8_t *weir_frame_bytes(const WEIR_LOCAL struct weir_frame *frame, uint32_t offset)
{
    return (offset < frame->split ? frame->front : frame->back) + offset;
}

uint32_t weir_frame_run(const WEIR_LOCAL struct weir_frame *frame, uint32_t offset)
{
    return (offset < frame->split ? frame->split : frame->length) - offset;
}

static uint32_t fold(uint32_t sum)
{
    sum = (sum >> 16) + (sum & 0xffff);
    return (sum + (sum >> 16)) & 0xffff;
}

/* The one's complement sum of the bytes [from, from + length). */
static uint32_t sum_of(const WEIR_LOCAL struct weir_frame *frame, uint32_t from, uint32_t length)
{
    __xread uint32_t words[4];
    SIGNAL done;
    uint32_t sum = 0;
    uint32_t at;
    uint32_t size;

    for (at = 0; at < length; at += size) {
        uint32_t part;

        size = weir_frame_run(frame, from + at);
        size = WEIR_MIN(size, length - at);
        size = size >= sizeof words ? sizeof words : WEIR_MIN(size, 4);
        __mem_read8(words, weir_frame_bytes(frame, from + at), size, sizeof words, ctx_swap, &done);
        if (size == sizeof words)
            part = fold(words[0]) + fold(words[1]) + fold(words[2]) + fold(words[3]);
        else
            part = fold(words[0] & 0xffffffffu << (32 - 8 * size));
        /* After a split at an odd offset, the bytes of each pair have changed places. */
        sum = fold(sum + (at & 1 ? part << 8 : part));
    }
    return sum;
}

/* The MAC is believed only when it approves of a plain packet. All else is summed here. */
int weir_frame_checksums_hold(const WEIR_LOCAL struct weir_frame *frame,
                              const WEIR_LOCAL struct weir_dpi_request *request, uint32_t end)
{
    uint32_t network = request->l3_offset;
    uint32_t transport = request->l4_offset;
    uint32_t sum;
    int is_ipv4 = request->ip_version == 4;
    int is_plain = weir_thread.job.message->kind == WEIR_KIND_WIRE && end == request->ip_end &&
                   transport - network == (is_ipv4 ? IPV4_HEADER_BYTES : WEIR_IPV6_HEADER_BYTES);

    if (is_ipv4 && !(is_plain && pkt.p_rx_ipv4_csum_present && pkt.p_rx_ipv4_csum_ok) &&
        sum_of(frame, network, transport - network) != 0xffff)
        return 0;
    if (request->shape == WEIR_SHAPE_FRAGMENT ||
        (request->protocol != WEIR_PROTOCOL_TCP && request->protocol != WEIR_PROTOCOL_UDP) ||
        (is_plain && pkt.p_rx_l4_csum_present && pkt.p_rx_l4_csum_ok))
        return 1;
    /* A UDP sender may leave the checksum out. */
    if (request->protocol == WEIR_PROTOCOL_UDP && !sum_of(frame, transport + 6, 2))
        return 1;

    sum = request->protocol + (end - transport) + sum_of(frame, transport, end - transport);
    if (is_ipv4)
        sum += sum_of(frame, network + 12, 8);
    else
        sum += sum_of(frame, network + 8, 16) +
               sum_of(frame, weir_final_destination(frame, network, transport), 16);
    return fold(sum) == 0xffff;
}
