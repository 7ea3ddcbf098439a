/* Gives each suspect its verdict as soon as its window is there, and no sooner than the earlier
 * suspects of its flow. */
#ifndef WEIR_HOST_SEQUENCER_H
#define WEIR_HOST_SEQUENCER_H

#include "host_fullmatch/inspector.h"
#include "host_fullmatch/protocols/session.h"

struct sequencer {
    const struct host_config *config;
    struct counters *counters;
    struct flows *flows;
    struct history *history;
    struct inspector *inspector;
    struct sessions sessions;
    TAILQ_HEAD(, parked) fetching; /* Those that await replies, the longest first. */
    uint8_t room[LARGEST_LOCAL_WINDOW];
};

void sequencer_take_suspect(struct sequencer *sequencer, struct suspect *suspect);
void sequencer_take_reply(struct sequencer *sequencer, const struct weir_host *reply,
                          const uint8_t *body, uint32_t length);

/* Asks again for windows that are overdue, and in the end does without them. */
void sequencer_tick(struct sequencer *sequencer, uint64_t nanoseconds);

/* Settles each parked suspect with the bytes that there are. */
void sequencer_finish(struct sequencer *sequencer);

/* Ends the sessions, and frees the suspects that are still parked. Those get no verdict. */
void sequencer_close(struct sequencer *sequencer);

#endif
