/* The host's messages, waiting for the NIC's turn. */
#ifndef WEIR_DPDK_MESSAGE_QUEUE_H
#define WEIR_DPDK_MESSAGE_QUEUE_H

#include "host_fullmatch/host.h"

struct message_queue {
    uint8_t *bytes;
    size_t capacity;
    size_t read;
    size_t written;
    uint64_t lost; /* For want of memory. */
};

/* A host_send_fn, whose link is the queue. */
void message_queue_push(void *link, const uint8_t *header, const uint8_t *body,
                        uint32_t body_length);

/* The oldest message, valid until the next push, or NULL. */
uint8_t *message_queue_pop(struct message_queue *queue, uint32_t *length);

void message_queue_free(struct message_queue *queue);

#endif
