/* The wire frames that share the fate of one packet. Opening a layer keeps a parcel as it is, and
 * rebuilding a datagram joins those of its fragments. */
#ifndef WEIR_SLOW_PATH_PARCEL_H
#define WEIR_SLOW_PATH_PARCEL_H

#include "host_fullmatch/host.h"
#include "p4src/dpi_headers.h"

struct held_frame;

struct parcel {
    struct held_frame *first_held; /* None on a tap. */
    struct held_frame *last_held;
    size_t held_bytes;
    uint32_t frame_count;

    const char *origin; /* The latest rebuilding or tunnel, as an alert's "pkt_src", or NULL. */
    uint16_t wire_port;
    uint16_t mark;   /* The latest that the policy gave. */
    uint8_t outcome; /* The worst so far. */
    uint8_t layers;  /* How often it has been offered. */
    uint8_t tunnels;
    bool is_enforced;
};

/* Starts with a judged frame from the wire. Inline that is held, and on a tap released at once.
 * False when out of memory; the parcel must still be settled. */
bool parcel_start(struct parcel *parcel, const struct host_config *config,
                  const struct weir_host *judged, const uint8_t *frame, uint32_t length);

/* Keeps what the policy said of one of its frames or packets. */
void parcel_note_judgement(struct parcel *parcel, const struct weir_host *judged);

void parcel_note_outcome(struct parcel *parcel, uint8_t outcome);

/* `other` must not be used again. A parcel of zeros is an empty one. */
void parcel_join(struct parcel *parcel, const struct parcel *other);

/* Has each frame counted, and releases or drops those that are held. */
void parcel_settle(struct parcel *parcel, const struct host_config *config);

#endif
