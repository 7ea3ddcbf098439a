#include "host_fullmatch/protocols/expansion.h"

#include <rte_common.h>

#include "host_fullmatch/protocols/session_state.h"
#include "p4src/constants.h"

#define FREE_RATIO 32u

/* A byte takes about 1 ns to decode and inspect, so a flood gets under 2% of a core. */
static const struct reserve_terms BYTES = {.size = 32u << 20, .nanoseconds_for_a_unit = 64};

void expansion_earn(struct expansion *expansion, uint32_t compressed_bytes)
{
    expansion->credit += (uint64_t)FREE_RATIO * compressed_bytes;
}

static void note_bomb(struct session *session, struct expansion *expansion)
{
    session->all->counters->bombs += !expansion->is_bomb;
    expansion->is_bomb = true;
}

uint32_t expansion_room(struct session *session, struct expansion *expansion, uint32_t wanted)
{
    uint64_t room = expansion->credit;

    if (room < wanted)
        room += reserve_left(&session->all->for_bombs, BYTES, session->suspect->stamp.nanoseconds);
    if (room == 0) {
        note_bomb(session, expansion);
        session->all->counters->bombs_given_up++;
        /* A sender can bring this about at will, so it never fails open. */
        session->suspect->header.failed |= WEIR_FAILED_SEARCH_LIMIT;
    }
    return RTE_MIN(room, (uint64_t)wanted);
}

void expansion_pay(struct session *session, struct expansion *expansion, uint32_t decoded_bytes)
{
    uint64_t own = RTE_MIN(expansion->credit, (uint64_t)decoded_bytes);

    expansion->credit -= own;
    if (own < decoded_bytes) {
        note_bomb(session, expansion);
        reserve_draw(&session->all->for_bombs, decoded_bytes - own);
    }
}
