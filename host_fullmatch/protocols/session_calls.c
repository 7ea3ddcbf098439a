/* What a parser may ask of its session. */
#include <string.h>

#include "host_fullmatch/protocols/session_state.h"
#include "host_fullmatch/transactions.h"

#define DIRECTION_FACTS (WEIR_FACT_TO_SERVER | WEIR_FACT_TO_CLIENT)

static void swap_endpoints(struct suspect *suspect)
{
    struct endpoint source = suspect->source;

    suspect->source = suspect->destination;
    suspect->destination = source;
}

static size_t all_lead_bytes(const struct session *session)
{
    return session->all->counters->memory.leads.used;
}

void session_inspect(struct session *session, struct transaction *transaction, unsigned direction,
                     uint32_t stage)
{
    struct suspect *suspect = session->suspect;
    uint16_t facts = suspect->header.facts;
    bool is_peers = (direction ^ session->reversed) != direction_of(&suspect->header);
    size_t before = all_lead_bytes(session);

    if (is_peers)
        swap_endpoints(suspect);
    suspect->header.facts =
        (facts & ~DIRECTION_FACTS) | (direction ? WEIR_FACT_TO_CLIENT : WEIR_FACT_TO_SERVER);
    inspector_transaction(session->all->inspector, session->parser, transaction, direction, stage);
    session->lead_bytes += all_lead_bytes(session) - before;
    suspect->header.facts = facts;
    if (is_peers)
        swap_endpoints(suspect);
}

void session_close_transaction(struct session *session, struct transaction *transaction)
{
    size_t before = all_lead_bytes(session);

    inspector_close_transaction(session->all->inspector, transaction);
    session->lead_bytes -= before - all_lead_bytes(session);
}

void session_skip(struct session *session, unsigned direction, uint64_t count)
{
    session->sides[direction ^ session->reversed].skip = count;
}

void session_resume(struct session *session, unsigned direction)
{
    unsigned sender = direction ^ session->reversed;
    const struct weir_host *header = &session->suspect->header;
    struct session_side *side = &session->sides[sender];
    uint32_t edge = side->start + (sender ? header->server_size : header->client_size) - 1;

    if (side->skip != SKIP_THE_REST)
        return;
    side->skip = 0;
    if (side->has_begun && (int32_t)(edge - side->next) > 0)
        side->next = edge;
}

void session_encrypted(struct session *session)
{
    session->is_encrypted = true;
    session->sides[0].skip = session->sides[1].skip = SKIP_THE_REST;
}

void session_upgrade(struct session *session, struct bytes unread)
{
    session->is_upgrading = true;
    session->unread = unread;
}

void *session_resize(struct session *session, void *memory, size_t size)
{
    struct sessions *all = session->all;
    struct allowance *allowance = &all->counters->memory.parsers;
    size_t before = pool_size_of(memory);
    void *resized = allowance_admits(allowance, before, pool_size_for(size))
                        ? pool_resize(&all->pool, memory, size)
                        : NULL;

    if (resized) {
        allowance_change(allowance, before, pool_size_of(resized));
        session->bytes += pool_size_of(resized) - before;
    } else if (!session->is_starved) {
        session->is_starved = true;
        all->counters->parsers_starved++;
    }
    return resized;
}

void *session_allocate(struct session *session, size_t size)
{
    void *memory = session_resize(session, NULL, size);

    return memory ? memset(memory, 0, size) : NULL;
}

void session_free(struct session *session, void *memory)
{
    allowance_change(&session->all->counters->memory.parsers, pool_size_of(memory), 0);
    session->bytes -= pool_size_of(memory);
    pool_free(&session->all->pool, memory);
}

void session_note_limit(struct session *session)
{
    session->all->counters->parser_limits++;
}

bool session_wants(const struct session *session, uint32_t buffer, unsigned direction)
{
    return inspector_wants(session->all->inspector, buffer, direction);
}

bool session_inspects(const struct session *session, uint32_t service)
{
    return inspector_services(session->all->inspector) >> service & 1;
}

bool session_is_datagram(const struct session *session)
{
    return !suspect_is(session->suspect, WEIR_FACT_HAS_STREAM);
}

uint32_t session_client_v4(const struct session *session)
{
    const struct suspect *suspect = session->suspect;
    bool from_client = direction_of(&suspect->header) == session->reversed;

    if (!suspect_is(suspect, WEIR_FACT_IPV4))
        return 0;
    return (uint32_t)(from_client ? suspect->source : suspect->destination).lower;
}
