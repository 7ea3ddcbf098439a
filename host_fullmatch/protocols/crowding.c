#include "host_fullmatch/protocols/crowding.h"

#include <rte_common.h>

#include "host_fullmatch/protocols/session_state.h"

#define LIGHT_BYTES (8u << 10)

/* A share of the leads' memory weighs as much as the same share of the parsers'. */
static size_t weight_of(const struct allowances *memory, size_t bytes, size_t lead_bytes)
{
    return bytes + (size_t)((double)memory->parsers.size / memory->leads.size * lead_bytes);
}

static bool is_crowded(const struct allowance *memory)
{
    return 10 * memory->used > 9 * memory->size;
}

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
    size_t weight = weight_of(&session->all->counters->memory, session->bytes, session->lead_bytes);

    crowding_remove(session);
    if (weight < LIGHT_BYTES)
        return;
    session->weighed_bytes = weight;
    struct weight_class *class = class_of(session);

    TAILQ_INSERT_TAIL(&class->by_age, session, in_class);
    class->bytes += session->weighed_bytes;
}

struct session *crowding_choose(struct sessions *all)
{
    const struct allowances *memory = &all->counters->memory;

    if (!is_crowded(&memory->parsers) && !is_crowded(&memory->leads))
        return NULL;
    const struct weight_class *heaviest = all->classes;
    size_t light_bytes = weight_of(memory, memory->parsers.used, memory->leads.used);

    for (const struct weight_class *it = all->classes; it < all->classes + WEIGHT_CLASSES; it++) {
        light_bytes -= it->bytes;
        if (it->bytes > heaviest->bytes)
            heaviest = it;
    }
    return heaviest->bytes > light_bytes ? TAILQ_FIRST(&heaviest->by_age)
                                         : TAILQ_FIRST(&all->by_age);
}
