/* One worker's frames from all ports, as they would be on a cable. */
#ifndef WEIR_DPDK_PORTS_INTAKE_H
#define WEIR_DPDK_PORTS_INTAKE_H

#include "targets/dpdk/options.h"
#include "targets/dpdk/ports/port.h"

struct wire_frame {
    uint8_t *bytes;
    uint32_t length;
    uint32_t port;
    uint64_t nanoseconds;
    const struct train *train; /* If the frame was cut from one. */
};

struct batch {
    struct port_queue *queue;
    uint32_t next, count;
    uint64_t read_at; /* In reads of any port. */
    struct arrival arrivals[PORT_BURST];
};

struct intake {
    void (*deliver)(void *receiver, const struct wire_frame *frame);
    /* Optional. It sees each burst before any of that is delivered. */
    void (*preview)(void *receiver, const struct arrival *arrivals, uint32_t count);
    void *receiver;
    /* A tap may have a port for each direction, and an answer must not overtake its question. */
    bool keeps_time_order;

    uint64_t reads;
    struct train train;
    uint32_t port_count;
    struct batch batches[MOST_PORTS];
};

/* Delivers about one burst. Returns whether there was any frame. */
bool intake_run(struct intake *intake);

bool intake_is_pressing(const struct intake *intake);

#endif
