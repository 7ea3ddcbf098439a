/* IP in IP, GRE, ERSPAN, VXLAN, GENEVE and Teredo. */
#ifndef WEIR_SLOW_PATH_TUNNELS_H
#define WEIR_SLOW_PATH_TUNNELS_H

#include "host_fullmatch/slow_path/packet.h"

/* Finds the packet inside, and returns Suricata's name for where it came from. NULL if `outer` only
 * looks like a tunnel, or carries no IP. */
const char *tunnel_open(const struct packet *outer, struct packet *inner);

#endif
