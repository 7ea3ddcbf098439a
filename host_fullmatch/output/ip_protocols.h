/* The names of IP protocols: IANA's keywords, where Suricata has no spelling of its own. */
#ifndef WEIR_OUTPUT_IP_PROTOCOLS_H
#define WEIR_OUTPUT_IP_PROTOCOLS_H

#include <stdint.h>

/* NULL for a number without one. */
const char *ip_protocol_name(uint8_t number);

#endif
