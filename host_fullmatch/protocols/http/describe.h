#ifndef WEIR_HOST_HTTP_DESCRIBE_H
#define WEIR_HOST_HTTP_DESCRIBE_H

#include "host_fullmatch/protocols/http/exchange.h"

/* Adds Suricata's "http" object to an EVE event. */
void exchange_describe(struct exchange *exchange, json_t *event);

#endif
