#include "host_fullmatch/slow_path/parcel.h"

#include <stdlib.h>
#include <string.h>

#include "host_fullmatch/slow_path/message.h"
#include "p4src/constants.h"

struct held_frame {
    struct held_frame *next;
    uint32_t length;
    uint16_t wire_port;
    uint8_t bytes[];
};

static void release(const struct host_config *config, uint16_t wire_port, uint16_t mark,
                    const uint8_t *frame, uint32_t length)
{
    struct weir_host message = {.kind = WEIR_KIND_RELEASE, .wire_port = wire_port, .mark = mark};

    message_send(config, &message, frame, length);
}

bool parcel_start(struct parcel *parcel, const struct host_config *config,
                  const struct weir_host *judged, const uint8_t *frame, uint32_t length)
{
    *parcel = (struct parcel){
        .frame_count = 1,
        .wire_port = judged->wire_port,
        .is_enforced = judged->enforce,
    };
    if (!parcel->is_enforced) {
        release(config, judged->wire_port, judged->mark, frame, length);
        return true;
    }

    struct held_frame *held = malloc(sizeof *held + length);
    if (!held)
        return false;
    *held = (struct held_frame){.length = length, .wire_port = judged->wire_port};
    memcpy(held->bytes, frame, length);
    parcel->first_held = parcel->last_held = held;
    parcel->held_bytes = sizeof *held + length;
    return true;
}

void parcel_note_outcome(struct parcel *parcel, uint8_t outcome)
{
    if (outcome > parcel->outcome)
        parcel->outcome = outcome;
}

void parcel_note_judgement(struct parcel *parcel, const struct weir_host *judged)
{
    parcel_note_outcome(parcel, judged->outcome);
    if (judged->mark)
        parcel->mark = judged->mark;
}

void parcel_join(struct parcel *parcel, const struct parcel *other)
{
    if (other->first_held) {
        if (parcel->last_held)
            parcel->last_held->next = other->first_held;
        else
            parcel->first_held = other->first_held;
        parcel->last_held = other->last_held;
    }
    parcel->held_bytes += other->held_bytes;
    parcel->frame_count += other->frame_count;
    parcel->wire_port = other->wire_port;
    parcel->tunnels = other->tunnels;
    parcel->is_enforced |= other->is_enforced;
    if (other->layers > parcel->layers)
        parcel->layers = other->layers;
    if (other->mark)
        parcel->mark = other->mark;
    parcel_note_outcome(parcel, other->outcome);
}

void parcel_settle(struct parcel *parcel, const struct host_config *config)
{
    struct weir_host tally = {.kind = WEIR_KIND_TALLY, .outcome = parcel->outcome};

    for (struct held_frame *held = parcel->first_held, *next; held; held = next) {
        next = held->next;
        if (parcel->outcome == WEIR_OUTCOME_PERMITTED)
            release(config, held->wire_port, parcel->mark, held->bytes, held->length);
        free(held);
    }
    for (uint32_t i = 0; i < parcel->frame_count; i++)
        message_send(config, &tally, NULL, 0);
    *parcel = (struct parcel){0};
}
