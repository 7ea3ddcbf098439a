/* Linux hands over frames whose checksum is not yet computed, or that stand for many segments.
 * Rules, meters and the host must see what would be on a cable, so we do the card's work. */
#ifndef WEIR_DPDK_PORTS_OFFLOAD_H
#define WEIR_DPDK_PORTS_OFFLOAD_H

#include <linux/virtio_net.h>
#include <stdbool.h>
#include <stdint.h>

#define OFFLOAD_LONGEST_HEADERS 512

/* A frame that is being cut into segments. */
struct train {
    uint8_t *frame;
    uint32_t length;
    struct virtio_net_hdr offload;
    uint64_t serial;
    uint32_t cut; /* How many segments were taken. */

    /* The outer offsets are 0 without a tunnel. */
    uint32_t outer_at, outer_transport_at, network_at, transport_at, payload_at;
    uint8_t outer_protocol, protocol;
    uint8_t headers[OFFLOAD_LONGEST_HEADERS];
};

/* For a frame that is not a train. */
void offload_complete_checksum(uint8_t *frame, uint32_t length,
                               const struct virtio_net_hdr *offload);

/* False if the headers are not understood. */
bool train_begin(struct train *train, uint8_t *frame, uint32_t length,
                 const struct virtio_net_hdr *offload);

/* The next segment, or NULL. It is made in place, over the end of the one before. */
uint8_t *train_next(struct train *train, uint32_t *length);

/* Whether the kernel can take neighbouring segments as one frame again. */
bool train_can_rejoin(const struct train *train);

/* Appends the latest segment to a frame that ends with the one before. Returns its new length. */
uint32_t train_rejoin(const struct train *train, uint8_t *frame, uint32_t length,
                      struct virtio_net_hdr *offload, const uint8_t *segment,
                      uint32_t segment_length);

#endif
