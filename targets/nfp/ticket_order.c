#include "targets/nfp/ticket_order.h"

#include <stdlib.h>
#include <string.h>

#include "dfa_compiler/inspection.h"
#include "p4src/constants.h"
#include "p4src/dpi_codec.h"

/* More than a card has threads. */
#define MOST_WAITING 512

struct place {
    uint32_t flow;
    uint32_t serial;
    uint16_t ticket;
    bool to_server;
};

struct waiting {
    struct place place;
    bool has_seen_a_tick;
    uint8_t *message;
    uint32_t length;
    struct host_stamp stamp;
};

struct turns {
    uint32_t serial;
    uint16_t next[2];
};

struct ticket_order {
    struct host *host;
    uint32_t flow_handles;
    uint32_t count;
    struct waiting waiting[MOST_WAITING]; /* The oldest first. */
    struct turns flows[];
};

struct ticket_order *ticket_order_open(struct host *host, uint32_t flow_handles)
{
    struct ticket_order *order = calloc(1, sizeof *order + flow_handles * sizeof *order->flows);

    if (order) {
        order->host = host;
        order->flow_handles = flow_handles;
    }
    return order;
}

static bool is_same_direction(struct place one, struct place other)
{
    return one.flow == other.flow && one.serial == other.serial && one.to_server == other.to_server;
}

/* How many suspects should come first. Negative if it is late, or its flow has ended. */
static int distance(const struct ticket_order *order, struct place place)
{
    const struct turns *turns = &order->flows[place.flow];

    return turns->serial == place.serial ? (int16_t)(place.ticket - turns->next[place.to_server])
                                         : -1;
}

static void take_turn(struct ticket_order *order, struct place place)
{
    if (distance(order, place) >= 0)
        order->flows[place.flow].next[place.to_server] = place.ticket + 1;
}

/* The waiting suspect of that direction with the lowest ticket, or NULL. */
static struct waiting *first_of(struct ticket_order *order, struct place place)
{
    struct waiting *first = NULL;

    for (struct waiting *each = order->waiting; each < order->waiting + order->count; each++)
        if (is_same_direction(each->place, place) &&
            (!first || (int16_t)(each->place.ticket - first->place.ticket) < 0))
            first = each;
    return first;
}

static void release(struct ticket_order *order, struct waiting *waiting)
{
    take_turn(order, waiting->place);
    host_receive(order->host, waiting->message, waiting->length, waiting->stamp);
    free(waiting->message);
    order->count--;
    memmove(waiting, waiting + 1, (order->waiting + order->count - waiting) * sizeof *waiting);
}

static void release_those_due(struct ticket_order *order, struct place place)
{
    for (struct waiting *first; (first = first_of(order, place));) {
        if (distance(order, first->place) > 0)
            return;
        release(order, first);
    }
}

/* What the oldest waits for was lost, or came before this host was started. */
static void give_up_a_gap(struct ticket_order *order)
{
    struct place place = order->waiting[0].place;

    release(order, first_of(order, place));
    release_those_due(order, place);
}

static bool hold(struct ticket_order *order, struct waiting waiting, const uint8_t *message)
{
    waiting.message = malloc(waiting.length);
    if (!waiting.message)
        return false;
    memcpy(waiting.message, message, waiting.length);
    order->waiting[order->count++] = waiting;
    if (order->count == MOST_WAITING)
        give_up_a_gap(order);
    return true;
}

void ticket_order_receive(struct ticket_order *order, const uint8_t *message, uint32_t length,
                          struct host_stamp stamp)
{
    struct weir_host header = {0};

    if (length >= WEIR_HOST_BYTES)
        weir_host_read(&header, message);
    if (header.kind != WEIR_KIND_SUSPECT || !header.flow || header.flow >= order->flow_handles) {
        host_receive(order->host, message, length, stamp);
        return;
    }
    struct place place = {header.flow, header.flow_serial, header.ticket,
                          header.facts & WEIR_FACT_TO_SERVER};
    struct turns *turns = &order->flows[place.flow];

    if ((int32_t)(place.serial - turns->serial) > 0)
        *turns = (struct turns){.serial = place.serial};
    if (distance(order, place) > 0 &&
        hold(order, (struct waiting){.place = place, .length = length, .stamp = stamp}, message))
        return;
    take_turn(order, place);
    host_receive(order->host, message, length, stamp);
    release_those_due(order, place);
}

void ticket_order_tick(struct ticket_order *order)
{
    while (order->count && order->waiting[0].has_seen_a_tick)
        give_up_a_gap(order);
    for (uint32_t i = 0; i < order->count; i++)
        order->waiting[i].has_seen_a_tick = true;
}

void ticket_order_close(struct ticket_order *order)
{
    while (order->count)
        give_up_a_gap(order);
    free(order);
}
