#include "host_fullmatch/protocols/crowding.h"

#include <rte_common.h>

#include "host_fullmatch/protocols/session_state.h"

#define LIGHT_BYTES (8u << 10)

static struct weight_class *class_of(const struct session *session)
{
    int doublings = rte_fls_u64(session->weighed_bytes / LIGHT_BYTES) - 1;

    return &session->all->classes[RTE_MIN(doublings, WEIGHT_CLASSES - 1)];
}

void crowding_remove(struct session *session)
{
    if (!session->weighed_bytes)
        return;
    struct weight_class *class = class_of(session);

    TAILQ_REMOVE(&class->by_age, session, in_class);
    class->bytes -= session->weighed_bytes;
    session->weighed_bytes = 0;
}

void crowding_weigh(struct session *session)
{
    crowding_remove(session);
    if (session->bytes < LIGHT_BYTES)
        return;
    session->weighed_bytes = session->bytes;
    struct weight_class *class = class_of(session);

    TAILQ_INSERT_TAIL(&class->by_age, session, in_class);
    class->bytes += session->weighed_bytes;
}

struct session *crowding_choose(struct sessions *all)
{
    const struct allowance *memory = &all->counters->memory.parsers;
    const struct weight_class *heaviest = all->classes;
    size_t light_bytes = memory->used;

    if (10 * memory->used <= 9 * memory->size)
        return NULL;
    for (const struct weight_class *it = all->classes; it < all->classes + WEIGHT_CLASSES; it++) {
        light_bytes -= it->bytes;
        if (it->bytes > heaviest->bytes)
            heaviest = it;
    }
    return heaviest->bytes > light_bytes ? TAILQ_FIRST(&heaviest->by_age)
                                         : TAILQ_FIRST(&all->by_age);
}
