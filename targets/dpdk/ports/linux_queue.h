/* One packet socket, read and written in batches. */
#ifndef WEIR_DPDK_PORTS_LINUX_QUEUE_H
#define WEIR_DPDK_PORTS_LINUX_QUEUE_H

#include "targets/dpdk/ports/port.h"

/* Takes over the socket, unless it returns NULL. */
struct port_queue *linux_queue_open(int descriptor);
void linux_queue_close(struct port_queue *queue);

uint32_t linux_queue_receive(struct port_queue *base, struct arrival *arrivals);
void linux_queue_send(struct port_queue *base, const struct departure *frame);
void linux_queue_flush(struct port_queue *base);
bool linux_queue_is_pressing(struct port_queue *queue);
void linux_queue_count_missed(struct port_queue *queue);

#endif
