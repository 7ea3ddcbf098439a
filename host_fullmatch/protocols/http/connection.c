#include "host_fullmatch/protocols/http/connection.h"

#define UNANSWERED_LIMIT 512u

static struct exchange *create_exchange(struct session *session, struct connection *connection)
{
    struct exchange *exchange = session_allocate(session, sizeof(*exchange));

    if (exchange) {
        exchange->transaction.id = connection->next_id++;
        exchange->session = session;
        exchange->holders = 1;
    }
    return exchange;
}

/* The reader takes over the caller's hold on the exchange. */
static bool move_on(struct connection *connection, unsigned direction, struct exchange *exchange)
{
    struct reader *reader = &connection->readers[direction];

    if (!exchange)
        return false;
    if (reader->exchange)
        body_free(exchange->session, &reader->exchange->messages[direction].body);
    exchange_let_go(reader->exchange);
    reader->exchange = exchange;
    return true;
}

static struct exchange *take_unanswered(struct connection *connection)
{
    struct exchange *exchange = connection->first_unanswered;

    connection->first_unanswered = exchange->next_unanswered;
    connection->unanswered--;
    return exchange;
}

bool connection_begin_request(struct session *session, struct connection *connection)
{
    struct exchange *exchange = create_exchange(session, connection);

    if (!move_on(connection, HTTP_REQUEST, exchange))
        return false;
    if (connection->unanswered == UNANSWERED_LIMIT) {
        session_note_limit(session);
        exchange_let_go(take_unanswered(connection));
        connection->forgotten++;
    }
    if (connection->unanswered++ == 0)
        connection->first_unanswered = exchange;
    else
        connection->last_unanswered->next_unanswered = exchange;
    connection->last_unanswered = exchange;
    exchange->holders++;
    return true;
}

bool connection_begin_response(struct session *session, struct connection *connection)
{
    if (connection->forgotten > 0)
        connection->forgotten--;
    else if (connection->unanswered > 0)
        return move_on(connection, HTTP_RESPONSE, take_unanswered(connection));
    return move_on(connection, HTTP_RESPONSE, create_exchange(session, connection));
}

bool connection_begin_interim(struct session *session, struct connection *connection)
{
    return move_on(connection, HTTP_RESPONSE, create_exchange(session, connection));
}

void connection_free(struct session *session, struct connection *connection)
{
    while (connection->unanswered > 0)
        exchange_let_go(take_unanswered(connection));
    for (unsigned direction = 0; direction < 2; direction++) {
        exchange_let_go(connection->readers[direction].exchange);
        growing_free(session, &connection->readers[direction].pending);
    }
}
