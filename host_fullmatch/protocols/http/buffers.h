/* What rules see of an exchange. */
#ifndef WEIR_HOST_HTTP_BUFFERS_H
#define WEIR_HOST_HTTP_BUFFERS_H

#include "host_fullmatch/protocols/http/exchange.h"

/* NO_TEXT for a WEIR_BUFFER_* that is absent. */
struct bytes exchange_buffer(struct exchange *exchange, unsigned direction, uint32_t buffer,
                             uint32_t index);

#endif
