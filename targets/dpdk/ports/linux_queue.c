#include "targets/dpdk/ports/linux_queue.h"

#include <errno.h>
#include <linux/if_packet.h>
#include <linux/sock_diag.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "targets/dpdk/clock.h"
#include "targets/dpdk/ports/headers.h"

#define OFFLOAD_BYTES sizeof(struct virtio_net_hdr)
/* A short queue of large frames keeps the other direction's acknowledgements from waiting. */
#define SEND_BYTES (4 * PORT_LARGEST_FRAME)

struct inlet {
    struct iovec vector;
    _Alignas(struct cmsghdr) char notes[CMSG_SPACE(sizeof(struct tpacket_auxdata)) +
                                        CMSG_SPACE(sizeof(struct timespec))];
    uint8_t bytes[OFFLOAD_BYTES + PORT_LARGEST_FRAME];
};

struct outlet {
    struct iovec vectors[2];
    struct virtio_net_hdr offload;
    uint32_t segments;
};

struct linux_queue {
    struct port_queue base;
    struct mmsghdr incoming[PORT_BURST], outgoing[PORT_BURST];
    struct outlet outlets[PORT_BURST];
    uint32_t waiting, waiting_bytes;
    /* The segment that the last waiting frame ends with, if it is of a train. */
    uint64_t last_serial;
    uint32_t last_cut;
    uint8_t to_send[SEND_BYTES];
    struct inlet inlets[PORT_BURST];
};

struct port_queue *linux_queue_open(int descriptor)
{
    struct linux_queue *queue = calloc(1, sizeof *queue);

    if (!queue)
        return NULL;
    queue->base.descriptor = descriptor;
    for (int i = 0; i < PORT_BURST; i++) {
        struct inlet *in = &queue->inlets[i];
        struct outlet *out = &queue->outlets[i];

        in->vector = (struct iovec){in->bytes, sizeof in->bytes};
        queue->incoming[i].msg_hdr = (struct msghdr){.msg_iov = &in->vector,
                                                     .msg_iovlen = 1,
                                                     .msg_control = in->notes,
                                                     .msg_controllen = sizeof in->notes};
        out->vectors[0] = (struct iovec){&out->offload, OFFLOAD_BYTES};
        queue->outgoing[i].msg_hdr = (struct msghdr){.msg_iov = out->vectors, .msg_iovlen = 2};
    }
    return &queue->base;
}

void linux_queue_close(struct port_queue *queue)
{
    close(queue->descriptor);
    free(queue);
}

/* The kernel takes the outer tag off. It goes back where the offload header was. */
static void restore_tag(struct arrival *arrival, const struct tpacket_auxdata *note)
{
    bool knows_type = note->tp_status & TP_STATUS_VLAN_TPID_VALID;

    arrival->bytes = memmove(arrival->bytes - VLAN_TAG_BYTES, arrival->bytes, ETHERTYPE_AT);
    store_16(arrival->bytes + ETHERTYPE_AT, knows_type ? note->tp_vlan_tpid : ETH_P_8021Q);
    store_16(arrival->bytes + ETHERTYPE_AT + 2, note->tp_vlan_tci);
    arrival->length += VLAN_TAG_BYTES;
    arrival->offload.csum_start += VLAN_TAG_BYTES;
}

static void read_notes(struct arrival *arrival, struct msghdr *message)
{
    for (struct cmsghdr *each = CMSG_FIRSTHDR(message); each; each = CMSG_NXTHDR(message, each)) {
        if (each->cmsg_level == SOL_SOCKET && each->cmsg_type == SCM_TIMESTAMPNS) {
            arrival->nanoseconds = nanoseconds_of((const struct timespec *)CMSG_DATA(each));
        } else if (each->cmsg_level == SOL_PACKET && each->cmsg_type == PACKET_AUXDATA) {
            const struct tpacket_auxdata *note = (const void *)CMSG_DATA(each);
            if (note->tp_status & TP_STATUS_VLAN_VALID)
                restore_tag(arrival, note);
        }
    }
}

uint32_t linux_queue_receive(struct port_queue *base, struct arrival *arrivals)
{
    struct linux_queue *queue = (struct linux_queue *)base;
    int count = recvmmsg(base->descriptor, queue->incoming, PORT_BURST, MSG_DONTWAIT, NULL);
    struct arrival *arrival = arrivals;

    /* The kernel discards a frame whose offload it cannot describe. */
    if (count < 0 && errno == EINVAL)
        base->counts.unreadable++;
    for (int i = 0; i < count; i++) {
        struct msghdr *message = &queue->incoming[i].msg_hdr;
        struct inlet *in = &queue->inlets[i];

        if (message->msg_flags & MSG_TRUNC) {
            base->counts.unreadable++;
        } else {
            arrival->bytes = in->bytes + OFFLOAD_BYTES;
            arrival->length = queue->incoming[i].msg_len - OFFLOAD_BYTES;
            memcpy(&arrival->offload, in->bytes, OFFLOAD_BYTES);
            read_notes(arrival++, message);
        }
        message->msg_controllen = sizeof in->notes;
    }
    return arrival - arrivals;
}

void linux_queue_flush(struct port_queue *base)
{
    struct linux_queue *queue = (struct linux_queue *)base;

    for (uint32_t next = 0; next < queue->waiting;) {
        int sent =
            sendmmsg(base->descriptor, queue->outgoing + next, queue->waiting - next, MSG_DONTWAIT);

        if (sent <= 0)
            base->counts.unsent += queue->outlets[next++].segments;
        for (; sent > 0; sent--)
            base->counts.sent += queue->outlets[next++].segments;
    }
    queue->waiting = queue->waiting_bytes = 0;
    queue->last_serial = 0;
}

static void extend(struct linux_queue *queue, const struct departure *frame)
{
    struct outlet *out = &queue->outlets[queue->waiting - 1];
    struct iovec *joined = &out->vectors[1];

    queue->waiting_bytes -= joined->iov_len;
    joined->iov_len = train_rejoin(frame->train, joined->iov_base, joined->iov_len, &out->offload,
                                   frame->tail, frame->tail_length);
    queue->waiting_bytes += joined->iov_len;
    queue->last_cut++;
    out->segments++;
}

void linux_queue_send(struct port_queue *base, const struct departure *frame)
{
    struct linux_queue *queue = (struct linux_queue *)base;
    const struct train *train = frame->train;
    uint32_t length = frame->head_length + frame->tail_length;

    if (train && train->serial == queue->last_serial && train->cut == queue->last_cut + 1) {
        extend(queue, frame);
        return;
    }
    if (length > SEND_BYTES) {
        base->counts.unsent++;
        return;
    }
    if (queue->waiting == PORT_BURST ||
        queue->waiting_bytes + (train ? train->length : length) > SEND_BYTES)
        linux_queue_flush(base);

    struct outlet *out = &queue->outlets[queue->waiting++];
    uint8_t *start = queue->to_send + queue->waiting_bytes;
    departure_copy(frame, start);
    queue->waiting_bytes += length;
    out->vectors[1] = (struct iovec){start, length};
    out->offload = (struct virtio_net_hdr){0};
    out->segments = 1;
    queue->last_serial = train && train_can_rejoin(train) ? train->serial : 0;
    queue->last_cut = train ? train->cut : 0;
}

bool linux_queue_is_pressing(struct port_queue *queue)
{
    uint32_t memory[SK_MEMINFO_VARS];
    socklen_t size = sizeof memory;

    return getsockopt(queue->descriptor, SOL_SOCKET, SO_MEMINFO, memory, &size) ||
           memory[SK_MEMINFO_RMEM_ALLOC] > memory[SK_MEMINFO_RCVBUF] / 2;
}

void linux_queue_count_missed(struct port_queue *queue)
{
    struct tpacket_stats since_last;
    socklen_t size = sizeof since_last;

    if (!getsockopt(queue->descriptor, SOL_PACKET, PACKET_STATISTICS, &since_last, &size))
        queue->counts.missed += since_last.tp_drops;
}
