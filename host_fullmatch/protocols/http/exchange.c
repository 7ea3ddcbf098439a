#include "host_fullmatch/protocols/http/exchange.h"

#include "host_fullmatch/protocols/pool.h"

uint64_t message_status(const struct message *response)
{
    uint64_t status;

    return read_number(response->parts.status, 10, &status) ? status : 0;
}

struct uri exchange_uri(const struct exchange *exchange)
{
    struct bytes target = exchange->messages[HTTP_REQUEST].parts.target;

    if (exchange_method_is(exchange, TEXT("CONNECT")))
        return (struct uri){.authority = authority_split(target)};
    return uri_split(target);
}

struct authority exchange_authority(const struct exchange *exchange)
{
    struct authority authority = exchange_uri(exchange).authority;

    if (authority.host.data)
        return authority;
    return authority_split(headers_value(&exchange->messages[HTTP_REQUEST].headers, HEADER_HOST));
}

void message_forget_built(struct session *session, struct message *message)
{
    for (enum built built = 0; built < BUILT_COUNT; built++)
        if (message->built[built].data)
            growing_free(session, &message->built[built]);
}

void exchange_let_go(struct exchange *exchange)
{
    if (!exchange || --exchange->holders > 0)
        return;

    struct session *session = exchange->session;
    for (const struct message *it = exchange->messages; it < exchange->messages + 2; it++) {
        pool_prefetch(it->line.data);
        pool_prefetch(it->headers.raw.data);
        pool_prefetch(it->headers.list);
        pool_prefetch(it->body.content.data);
        for (enum built built = 0; built < BUILT_COUNT; built++)
            pool_prefetch(it->built[built].data);
    }
    session_close_transaction(session, &exchange->transaction);
    for (unsigned direction = 0; direction < 2; direction++) {
        struct message *message = &exchange->messages[direction];

        growing_free(session, &message->line);
        headers_free(session, &message->headers);
        body_free(session, &message->body);
        message_forget_built(session, message);
    }
    session_free(session, exchange);
}
