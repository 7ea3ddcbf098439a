#include "tests/fuzz/link.h"

#include <rte_common.h>
#include <sys/queue.h>

#include "p4src/constants.h"
#include "p4src/dpi_codec.h"
#include "tests/fuzz/check.h"

#define MOST_PLANS 8

enum fate {
    FATE_DELIVERED,
    FATE_LOST,
    FATE_REPEATED,
    FATE_DELAYED,
    FATE_CUT,
    FATE_REFLECTED,
    FATES
};

struct message {
    STAILQ_ENTRY(message) next;
    bool is_for_host;
    uint32_t length;
    uint8_t bytes[];
};

STAILQ_HEAD(messages, message);

static struct messages queued = STAILQ_HEAD_INITIALIZER(queued);
static struct messages delayed = STAILQ_HEAD_INITIALIZER(delayed);

static struct {
    uint32_t due;
    struct bytes bytes;
} plans[MOST_PLANS];
static uint32_t plan_count, messages_sent;

static struct message *make_message(bool is_for_host, uint32_t length)
{
    struct message *message = calloc(1, offsetof(struct message, bytes) + length);

    CHECK(message);
    message->is_for_host = is_for_host;
    message->length = length;
    return message;
}

static void queue_copy(const struct message *message, uint32_t length)
{
    struct message *copy = make_message(message->is_for_host, length);

    memcpy(copy->bytes, message->bytes, length);
    STAILQ_INSERT_TAIL(&queued, copy, next);
}

static void carry_out(struct bytes plan, struct message *message)
{
    enum fate fate = plan.data[0] % FATES;

    for (uint32_t i = 2; i + 1 < plan.length; i += 2)
        message->bytes[plan.data[i] % message->length] ^= plan.data[i + 1];
    if (fate == FATE_DELAYED) {
        STAILQ_INSERT_TAIL(&delayed, message, next);
        return;
    }
    message->is_for_host ^= fate == FATE_REFLECTED;
    if (fate == FATE_REPEATED)
        queue_copy(message, message->length);
    if (fate != FATE_LOST)
        queue_copy(message,
                   message->length - (fate == FATE_CUT) * (plan.data[1] % message->length));
    free(message);
}

static void send_message(struct message *message)
{
    messages_sent++;
    for (uint32_t i = 0; i < plan_count; i++) {
        if (plans[i].due == messages_sent) {
            carry_out(plans[i].bytes, message);
            return;
        }
    }
    STAILQ_INSERT_TAIL(&queued, message, next);
}

void link_tamper(uint8_t patience, struct bytes plan)
{
    if (plan_count < MOST_PLANS && plan.length >= 2) {
        plans[plan_count].due = messages_sent + patience + 1;
        plans[plan_count++].bytes = plan;
    }
}

void link_take_from_host(void *link, const uint8_t *header, const uint8_t *body, uint32_t length)
{
    struct message *message = make_message(false, WEIR_HOST_BYTES + length);

    (void)link;
    memcpy(message->bytes, header, WEIR_HOST_BYTES);
    if (body)
        memcpy(message->bytes + WEIR_HOST_BYTES, body, length);
    send_message(message);
}

static void run_nic(uint32_t port, const uint8_t *bytes, uint32_t length)
{
    for (const struct p4_output *out = nic_run(rig.core, port, bytes, length, rig.nanoseconds); out;
         out = out->next) {
        /* Also for the wire, so that ASan checks every output. */
        struct message *message = make_message(true, out->head_length + out->tail_length);

        memcpy(mempcpy(message->bytes, out->head, out->head_length), out->tail, out->tail_length);
        if (out->port == WEIR_HOST_PORT)
            send_message(message);
        else
            free(message);
    }
}

void link_drain(void)
{
    for (struct message *message; (message = STAILQ_FIRST(&queued)); free(message)) {
        STAILQ_REMOVE_HEAD(&queued, next);
        if (message->is_for_host)
            host_receive(rig.host, message->bytes, message->length,
                         (struct host_stamp){rig.nanoseconds, messages_sent});
        else
            run_nic(WEIR_HOST_PORT, message->bytes, message->length);
    }
}

void link_run_frame(struct bytes frame, uint32_t port, bool checks_sums)
{
    struct messages overtaken = STAILQ_HEAD_INITIALIZER(overtaken);
    uint8_t *copy = exact_copy(frame.data, frame.length);

    STAILQ_CONCAT(&overtaken, &delayed);
    rig.core->engine.config.trust_checksums = !checks_sums;
    run_nic(port, copy, frame.length);
    CHECK(!memcmp(copy, frame.data, frame.length));
    free(copy);
    STAILQ_CONCAT(&queued, &overtaken);
    link_drain();
}

void link_end(void)
{
    plan_count = messages_sent = 0;
    STAILQ_CONCAT(&queued, &delayed);
    link_drain();
    host_finish(rig.host);
    link_drain();
}
