/* Sends the NIC one of the slow path's messages. */
#ifndef WEIR_SLOW_PATH_MESSAGE_H
#define WEIR_SLOW_PATH_MESSAGE_H

#include "host_fullmatch/host.h"
#include "p4src/dpi_codec.h"

static inline void message_send(const struct host_config *config, const struct weir_host *message,
                                const uint8_t *frame, uint32_t length)
{
    uint8_t header[WEIR_HOST_BYTES];

    weir_host_write(message, header);
    config->send(config->link, header, frame, length);
}

#endif
