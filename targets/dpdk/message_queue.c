#include "targets/dpdk/message_queue.h"

#include <stdlib.h>
#include <string.h>

#include "p4src/dpi_codec.h"

void message_queue_push(void *link, const uint8_t *header, const uint8_t *body,
                        uint32_t body_length)
{
    struct message_queue *queue = link;
    uint32_t length = WEIR_HOST_BYTES + body_length;

    if (queue->read == queue->written)
        queue->read = queue->written = 0;
    size_t needed = queue->written + sizeof length + length;
    if (needed > queue->capacity) {
        uint8_t *larger = realloc(queue->bytes, 2 * needed);
        if (!larger) {
            queue->lost++;
            return;
        }
        queue->bytes = larger;
        queue->capacity = 2 * needed;
    }

    uint8_t *at = mempcpy(queue->bytes + queue->written, &length, sizeof length);
    at = mempcpy(at, header, WEIR_HOST_BYTES);
    if (body)
        memcpy(at, body, body_length);
    else
        memset(at, 0, body_length);
    queue->written = needed;
}

uint8_t *message_queue_pop(struct message_queue *queue, uint32_t *length)
{
    if (queue->read == queue->written)
        return NULL;
    uint8_t *at = queue->bytes + queue->read;
    memcpy(length, at, sizeof *length);
    queue->read += sizeof *length + *length;
    return at + sizeof *length;
}

void message_queue_free(struct message_queue *queue)
{
    free(queue->bytes);
}
