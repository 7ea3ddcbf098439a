/* Chooses who gives way when the memory for parsers or leads is crowded. Sessions are classed by
 * what they hold, so that a flood of one kind starves only its own kind. */
#ifndef WEIR_HOST_CROWDING_H
#define WEIR_HOST_CROWDING_H

#include <stddef.h>
#include <sys/queue.h>

#define WEIGHT_CLASSES 8

struct session;
struct sessions;

/* Each is twice as heavy as the one before. Most sessions are lighter, and in none. */
struct weight_class {
    TAILQ_HEAD(, session) by_age;
    size_t bytes;
};

/* Makes the session the youngest of the class that it now belongs to. */
void crowding_weigh(struct session *session);
void crowding_remove(struct session *session);

/* The longest silent of the class that holds most, or NULL while there is room. */
struct session *crowding_choose(struct sessions *all);

#endif
