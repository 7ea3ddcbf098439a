#include "tests/fuzz/connection.h"

#include <rte_ether.h>
#include <rte_ip.h>
#include <rte_tcp.h>
#include <rte_udp.h>

#include "tests/fuzz/link.h"

#define SEGMENT_BYTES 1400u
#define LARGEST_PAYLOAD 65000u
#define MOST_SMALL_PIECES 24

static const uint32_t ADDRESSES[] = {RTE_IPV4(10, 0, 1, 1), RTE_IPV4(192, 0, 2, 1)};

struct connection connection_to(uint16_t server_port, uint8_t number)
{
    /* The client's numbers soon wrap. */
    struct connection connection = {.next = {-100, 500000}};
    bool is_reversed = number == UINT8_MAX;

    connection.ports[is_reversed] = 40000 + number;
    connection.ports[!is_reversed] = server_port;
    return connection;
}

static uint32_t put_transport(uint8_t *to, const struct connection *connection, unsigned side,
                              uint8_t flags, uint32_t length)
{
    rte_be16_t source = htons(connection->ports[side]);
    rte_be16_t destination = htons(connection->ports[!side]);

    if (rig.modes & MODE_UDP) {
        struct rte_udp_hdr udp = {source, destination, htons(sizeof udp + length), 0};
        memcpy(to, &udp, sizeof udp);
        return sizeof udp;
    }
    struct rte_tcp_hdr tcp = {
        .src_port = source,
        .dst_port = destination,
        .sent_seq = htonl(connection->next[side]),
        .recv_ack = htonl(connection->next[!side]),
        .data_off = sizeof tcp / 4 << 4,
        .tcp_flags = flags,
        .rx_win = UINT16_MAX,
    };
    memcpy(to, &tcp, sizeof tcp);
    return sizeof tcp;
}

static void send_frame(struct connection *connection, unsigned side, uint8_t flags,
                       struct bytes payload)
{
    static uint8_t frame[UINT16_MAX] = {[2 * RTE_ETHER_ADDR_LEN] = RTE_ETHER_TYPE_IPV4 >> 8};
    uint32_t length = RTE_MIN(payload.length, LARGEST_PAYLOAD);
    uint8_t *end = frame + RTE_ETHER_HDR_LEN + sizeof(struct rte_ipv4_hdr);

    end += put_transport(end, connection, side, flags, length);
    if (length)
        end = mempcpy(end, payload.data, length);

    struct rte_ipv4_hdr ip = {
        .version_ihl = RTE_IPV4_VHL_DEF,
        .total_length = htons(end - frame - RTE_ETHER_HDR_LEN),
        .time_to_live = 64,
        .next_proto_id = rig.modes & MODE_UDP ? IPPROTO_UDP : IPPROTO_TCP,
        .src_addr = htonl(ADDRESSES[side]),
        .dst_addr = htonl(ADDRESSES[!side]),
    };
    memcpy(frame + RTE_ETHER_HDR_LEN, &ip, sizeof ip);
    connection->next[side] += length + !!(flags & WEIR_TCP_SYN) + !!(flags & WEIR_TCP_FIN);
    link_run_frame((struct bytes){frame, end - frame}, side, false);
}

void connection_send(struct connection *connection, unsigned side, uint8_t flags,
                     struct bytes payload)
{
    if (!connection->has_begun && !(rig.modes & (MODE_UDP | MODE_MIDSTREAM))) {
        send_frame(connection, 0, WEIR_TCP_SYN, (struct bytes){0});
        send_frame(connection, 1, WEIR_TCP_SYN | WEIR_TCP_ACK, (struct bytes){0});
        send_frame(connection, 0, WEIR_TCP_ACK, (struct bytes){0});
    }
    connection->has_begun = true;
    send_frame(connection, side, flags, payload);
}

void connection_say(struct connection *connection, unsigned side, struct bytes data, uint32_t size)
{
    /* Frames cost far more than bytes, so long data goes in large ones. */
    uint32_t usual = RTE_MAX(SEGMENT_BYTES, data.length / 16);

    for (uint32_t at = 0, pieces = 0, length; at < data.length && !rig_is_weary(); at += length) {
        uint32_t most = size && pieces++ < MOST_SMALL_PIECES ? size : usual;

        length = RTE_MIN(data.length - at, most);
        connection_send(connection, side, WEIR_TCP_ACK, (struct bytes){data.data + at, length});
    }
}
