/* Stands between a card's VF and its host, and puts each direction's suspects in ticket order.
 *
 * A card's threads take tickets in the order in which they win the flow's lock, but its packets
 * leave in the order in which they came. Verdicts in that order would wait for each other in the
 * NIC, in front of the very fetches that they need. */
#ifndef WEIR_NFP_TICKET_ORDER_H
#define WEIR_NFP_TICKET_ORDER_H

#include <stdint.h>

#include "host_fullmatch/host.h"

struct ticket_order;

/* Returns NULL when out of memory. */
struct ticket_order *ticket_order_open(struct host *host, uint32_t flow_handles);

/* Takes the place of host_receive. */
void ticket_order_receive(struct ticket_order *order, const uint8_t *message, uint32_t length,
                          struct host_stamp stamp);

/* Call it with host_tick. A suspect goes on without those before it at the second tick. */
void ticket_order_tick(struct ticket_order *order);

/* Gives the host what still waits. */
void ticket_order_close(struct ticket_order *order);

#endif
