/* A live port: a Linux interface or a DPDK device. Each worker has a queue on it. */
#ifndef WEIR_DPDK_PORTS_PORT_H
#define WEIR_DPDK_PORTS_PORT_H

#include <string.h>

#include "targets/dpdk/ports/offload.h"

#define PORT_BURST 32
/* The largest IP packet, with room for link headers. */
#define PORT_LARGEST_FRAME (65536 + 256)

struct arrival {
    uint8_t *bytes;
    uint32_t length;
    struct virtio_net_hdr offload;
    uint64_t nanoseconds;
};

/* The frame is `head`, then `tail`. */
struct departure {
    const uint8_t *head;
    uint32_t head_length;
    const uint8_t *tail;
    uint32_t tail_length;
    const struct train *train; /* Set if `tail` is its latest segment, whole and unchanged. */
};

static inline void departure_copy(const struct departure *frame, uint8_t *to)
{
    if (frame->head_length)
        memcpy(to, frame->head, frame->head_length);
    if (frame->tail_length)
        memcpy(to + frame->head_length, frame->tail, frame->tail_length);
}

/* The last three are frames that were lost. */
#define PORT_COUNTS(X) X(received) X(sent) X(missed) X(unreadable) X(unsent)

struct port_counts {
#define FIELD(name) uint64_t name;
    PORT_COUNTS(FIELD)
#undef FIELD
};

struct port_queue {
    const struct port_methods *methods;
    struct port *port;
    int descriptor; /* Readable when frames wait, or -1. */
    struct port_counts counts;
};

struct port_config {
    const char *name;
    uint32_t queues;
    bool transmits;
};

struct port {
    const struct port_methods *methods;
    struct port_config config;
    uint32_t mtu;
    struct port_queue *queues[];
};

struct port_methods {
    /* Fills at most PORT_BURST arrivals, which last until the next call. */
    uint32_t (*receive)(struct port_queue *queue, struct arrival *arrivals);
    /* Copies the frame, which leaves by the next flush. */
    void (*send)(struct port_queue *queue, const struct departure *frame);
    void (*flush)(struct port_queue *queue);
    /* Whether frames may soon be missed if the queue is not read. */
    bool (*is_pressing)(struct port_queue *queue);
    void (*count_missed)(struct port_queue *queue);

    /* These are for the control thread. Frames are ignored until the port is told to listen. */
    bool (*listen)(struct port *port, bool listens);
    bool (*exists)(const struct port *port);
    void (*close)(struct port *port);
};

/* Both return NULL after saying why. */
struct port *linux_port_open(const struct port_config *config);
struct port *dpdk_port_open(const struct port_config *config);

/* Whether the name is a PCI address, or a virtual device such as "net_memif0,role=server". */
bool is_pci_address(const char *name);
bool is_dpdk_device(const char *name);

static inline struct port *port_open(const struct port_config *config)
{
    return is_dpdk_device(config->name) ? dpdk_port_open(config) : linux_port_open(config);
}

#endif
