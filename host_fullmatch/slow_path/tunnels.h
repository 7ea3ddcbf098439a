/* IP in IP, GRE, ERSPAN, VXLAN, GENEVE and Teredo. */
#ifndef WEIR_SLOW_PATH_TUNNELS_H
#define WEIR_SLOW_PATH_TUNNELS_H

#include "host_fullmatch/slow_path/packet.h"

/* Finds the packet inside. False if `outer` only looks like a tunnel, or carries no IP. */
bool tunnel_open(const struct packet *outer, struct packet *inner);

#endif
