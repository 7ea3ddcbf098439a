#include "targets/dpdk/ports/offload.h"

#include <netinet/in.h>
#include <rte_hash_crc.h>
#include <rte_tcp.h>
#include <string.h>

#include "targets/dpdk/checksum.h"
#include "targets/dpdk/ports/headers.h"

#define GSO_UDP_DATAGRAMS 5
#define TCP_BYTES 20
#define TCP_SEQUENCE_AT 4
#define TCP_OFFSET_AT 12
#define TCP_FLAGS_AT 13
#define TCP_CHECKSUM_AT 16
#define UDP_BYTES 8
#define UDP_LENGTH_AT 4
#define UDP_CHECKSUM_AT 6
#define SCTP_CHECKSUM_AT 8
#define GRE_HAS_CHECKSUM 0x80
#define GRE_CHECKSUM_AT 4
#define LAST_SEGMENT_FLAGS (RTE_TCP_FIN_FLAG | RTE_TCP_PSH_FLAG)

static void put_sum(uint8_t *field, uint16_t sum)
{
    memcpy(field, &sum, sizeof sum);
}

/* The field holds `seed` while the sum is taken. */
static void seal(uint8_t *start, uint32_t length, uint32_t field_at, uint32_t seed)
{
    put_sum(start + field_at, checksum_fold(seed));
    uint16_t sum = ~checksum_fold(checksum_sum(start, length));

    /* To UDP, 0 means that there is none. */
    put_sum(start + field_at, sum || field_at != UDP_CHECKSUM_AT ? sum : 0xffff);
}

static uint32_t crc32c(const uint8_t *bytes, uint32_t length)
{
    uint32_t crc = ~0u;

    /* DPDK reads whole words, whatever their alignment. */
    for (; length > 0 && (uintptr_t)bytes % sizeof(uint64_t); length--)
        crc = rte_hash_crc_1byte(*bytes++, crc);
    return ~(length ? rte_hash_crc(bytes, length, crc) : crc);
}

void offload_complete_checksum(uint8_t *frame, uint32_t length,
                               const struct virtio_net_hdr *offload)
{
    uint32_t start = offload->csum_start, field_at = offload->csum_offset;

    if (!(offload->flags & VIRTIO_NET_HDR_F_NEEDS_CSUM) || start + field_at + 2 > length)
        return;
    uint8_t *field = frame + start + field_at;
    if (field_at != SCTP_CHECKSUM_AT) {
        seal(frame + start, length - start, field_at, checksum_sum(field, 2));
    } else if (start + field_at + 4 <= length) {
        memset(field, 0, 4);
        rte_le32_t crc = rte_cpu_to_le_32(crc32c(frame + start, length - start));
        memcpy(field, &crc, sizeof crc);
    }
}

/* Returns where the IP headers at `at` end, which may be beyond the frame. */
static uint32_t skip_ip(const struct train *train, uint32_t at, uint8_t *protocol)
{
    const uint8_t *frame = train->frame;

    if (is_ipv4(frame + at)) {
        uint32_t length = (frame[at] & 0xfu) * 4;
        *protocol = frame[at + IPV4_PROTOCOL_AT];
        return length < IPV4_BYTES ? train->length : at + length;
    }
    *protocol = frame[at + IPV6_PROTOCOL_AT];
    at += IPV6_BYTES;
    while (at + 2 <= train->length &&
           (*protocol == IPPROTO_HOPOPTS || *protocol == IPPROTO_ROUTING ||
            *protocol == IPPROTO_DSTOPTS)) {
        *protocol = frame[at];
        at += 8 + 8 * frame[at + 1];
    }
    return at;
}

/* The kernel names only the inner transport header. Its IP header spans the rest of the frame. */
static bool find_inner_ip(struct train *train)
{
    train->outer_at = train->network_at;
    train->outer_transport_at = train->transport_at;
    train->outer_protocol = train->protocol;
    train->transport_at = train->offload.csum_start;

    for (uint32_t at = train->transport_at - IPV4_BYTES; at >= train->outer_transport_at; at -= 4) {
        const uint8_t *ip = train->frame + at;
        uint32_t rest = train->length - at;
        bool spans = is_ipv4(ip)
                         ? load_16(ip + IPV4_LENGTH_AT) == rest
                         : ip[0] >> 4 == 6 && load_16(ip + IPV6_LENGTH_AT) == rest - IPV6_BYTES;

        train->network_at = at;
        if (spans && skip_ip(train, at, &train->protocol) == train->transport_at)
            return true;
    }
    return false;
}

static bool find_payload(struct train *train)
{
    uint8_t kind = train->offload.gso_type & ~VIRTIO_NET_HDR_GSO_ECN;
    uint32_t at = train->transport_at;

    if (kind == GSO_UDP_DATAGRAMS) {
        train->payload_at = at + UDP_BYTES;
        return train->protocol == IPPROTO_UDP;
    }
    if (train->protocol != IPPROTO_TCP || at + TCP_BYTES > train->length)
        return false;
    train->payload_at = at + (train->frame[at + TCP_OFFSET_AT] >> 4) * 4;
    return train->payload_at >= at + TCP_BYTES;
}

bool train_begin(struct train *train, uint8_t *frame, uint32_t length,
                 const struct virtio_net_hdr *offload)
{
    train->frame = frame;
    train->length = length;
    train->offload = *offload;
    train->serial++;
    train->cut = train->outer_at = 0;
    train->network_at = find_ip_header(frame, length);
    if (!train->network_at || !offload->gso_size)
        return false;

    train->transport_at = skip_ip(train, train->network_at, &train->protocol);
    bool is_tunnel =
        offload->flags & VIRTIO_NET_HDR_F_NEEDS_CSUM && offload->csum_start > train->transport_at;
    if (is_tunnel && (offload->csum_start >= length || !find_inner_ip(train)))
        return false;
    if (!find_payload(train) || train->payload_at >= length ||
        train->payload_at > OFFLOAD_LONGEST_HEADERS)
        return false;
    memcpy(train->headers, frame, train->payload_at);
    return true;
}

static void fit_ip(uint8_t *ip, uint32_t length, uint32_t id_step)
{
    if (is_ipv4(ip)) {
        store_16(ip + IPV4_LENGTH_AT, length);
        store_16(ip + IPV4_ID_AT, load_16(ip + IPV4_ID_AT) + id_step);
        seal(ip, (ip[0] & 0xfu) * 4, IPV4_CHECKSUM_AT, 0);
    } else {
        store_16(ip + IPV6_LENGTH_AT, length - IPV6_BYTES);
    }
}

static void fit_udp(const uint8_t *ip, uint8_t *udp, uint32_t length, bool has_checksum)
{
    store_16(udp + UDP_LENGTH_AT, length);
    if (has_checksum)
        seal(udp, length, UDP_CHECKSUM_AT, checksum_pseudo_header(ip, udp, IPPROTO_UDP, length));
}

static void fit_tcp(const struct train *train, uint8_t *segment, uint32_t length, bool is_last)
{
    uint8_t *tcp = segment + train->transport_at;

    length -= train->transport_at;
    store_32(tcp + TCP_SEQUENCE_AT,
             load_32(tcp + TCP_SEQUENCE_AT) + train->cut * train->offload.gso_size);
    if (!is_last)
        tcp[TCP_FLAGS_AT] &= ~LAST_SEGMENT_FLAGS;
    if (train->cut && train->offload.gso_type & VIRTIO_NET_HDR_GSO_ECN)
        tcp[TCP_FLAGS_AT] &= ~RTE_TCP_CWR_FLAG;
    seal(tcp, length, TCP_CHECKSUM_AT,
         checksum_pseudo_header(segment + train->network_at, tcp, IPPROTO_TCP, length));
}

static void fit_tunnel(const struct train *train, uint8_t *segment, uint32_t length)
{
    uint8_t *ip = segment + train->outer_at, *tunnel = segment + train->outer_transport_at;

    fit_ip(ip, length - train->outer_at, train->cut);
    length -= train->outer_transport_at;
    if (train->outer_protocol == IPPROTO_UDP)
        fit_udp(ip, tunnel, length, load_16(tunnel + UDP_CHECKSUM_AT));
    else if (train->outer_protocol == IPPROTO_GRE && tunnel[0] & GRE_HAS_CHECKSUM)
        seal(tunnel, length, GRE_CHECKSUM_AT, 0);
}

uint8_t *train_next(struct train *train, uint32_t *length)
{
    uint32_t skipped = train->cut * train->offload.gso_size;
    uint32_t whole = train->payload_at + train->offload.gso_size;

    if (train->payload_at + skipped >= train->length)
        return NULL;
    uint8_t *segment = memcpy(train->frame + skipped, train->headers, train->payload_at);
    uint8_t *ip = segment + train->network_at;
    bool is_last = train->length - skipped <= whole;

    *length = is_last ? train->length - skipped : whole;
    fit_ip(ip, *length - train->network_at, train->cut);
    if (train->protocol == IPPROTO_TCP)
        fit_tcp(train, segment, *length, is_last);
    else
        fit_udp(ip, segment + train->transport_at, *length - train->transport_at, true);
    if (train->outer_at)
        fit_tunnel(train, segment, *length);
    train->cut++;
    return segment;
}

bool train_can_rejoin(const struct train *train)
{
    return train->protocol == IPPROTO_TCP && train->network_at == ETH_HLEN &&
           train->length <= UINT16_MAX + ETH_HLEN;
}

uint32_t train_rejoin(const struct train *train, uint8_t *frame, uint32_t length,
                      struct virtio_net_hdr *offload, const uint8_t *segment,
                      uint32_t segment_length)
{
    uint8_t *ip = frame + train->network_at, *tcp = frame + train->transport_at;

    memcpy(frame + length, segment + train->payload_at, segment_length - train->payload_at);
    length += segment_length - train->payload_at;
    fit_ip(ip, length - train->network_at, 0);
    tcp[TCP_FLAGS_AT] |= segment[train->transport_at + TCP_FLAGS_AT] & LAST_SEGMENT_FLAGS;
    put_sum(tcp + TCP_CHECKSUM_AT, checksum_fold(checksum_pseudo_header(
                                       ip, tcp, IPPROTO_TCP, length - train->transport_at)));
    *offload = (struct virtio_net_hdr){
        .flags = VIRTIO_NET_HDR_F_NEEDS_CSUM,
        .gso_type = train->offload.gso_type,
        .hdr_len = train->payload_at,
        .gso_size = train->offload.gso_size,
        .csum_start = train->transport_at,
        .csum_offset = TCP_CHECKSUM_AT,
    };
    return length;
}
