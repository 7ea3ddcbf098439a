#include "host_fullmatch/protocols/http/http.h"

#include "host_fullmatch/prefetch.h"
#include "host_fullmatch/protocols/http/buffers.h"
#include "host_fullmatch/protocols/http/describe.h"
#include "host_fullmatch/protocols/http/reading.h"

static void feed(struct session *session, void *state, unsigned direction, struct bytes bytes)
{
    struct reading reading = reading_of(session, state, direction);

    if (reading.reader->exchange)
        PREFETCH(reading.reader->exchange);
    if (direction == HTTP_RESPONSE && reading.connection->first_unanswered)
        PREFETCH(reading.connection->first_unanswered);
    reading_feed(&reading, bytes);
}

static void gap(struct session *session, void *state, unsigned direction, uint32_t length)
{
    struct reading reading = reading_of(session, state, direction);

    reading_lose(&reading, length);
}

static void end(struct session *session, void *state, unsigned direction)
{
    struct reading reading = reading_of(session, state, direction);

    reading_end(&reading);
}

static bool lull(void *state, struct lull *found)
{
    return reading_lull(state, found);
}

static void pass_lull(struct session *session, void *state)
{
    struct reading reading = reading_of(session, state, HTTP_RESPONSE);

    reading_pass_lull(&reading);
}

static void release(struct session *session, void *state)
{
    connection_free(session, state);
}

static bool get_buffer(struct transaction *transaction, unsigned direction, uint32_t buffer,
                       uint32_t index, struct bytes *out)
{
    *out = exchange_buffer((struct exchange *)transaction, direction, buffer, index);
    return out->data != NULL;
}

static void describe(void *state, struct transaction *transaction, json_t *event)
{
    const struct connection *connection = state;
    struct exchange *exchange = (struct exchange *)transaction;

    for (unsigned direction = 0; direction < 2 && !exchange; direction++)
        exchange = connection->readers[direction].exchange;
    if (exchange)
        exchange_describe(exchange, event);
}

const struct parser http_parser = {
    .service = WEIR_SERVICE_HTTP,
    .state_size = sizeof(struct connection),
    .detect = start_line_detect,
    .feed = feed,
    .gap = gap,
    .end = end,
    .reset = end,
    .lull = lull,
    .pass_lull = pass_lull,
    .release = release,
    .buffer = get_buffer,
    .describe = describe,
};
