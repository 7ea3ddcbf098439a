#include "host_fullmatch/protocols/doubt.h"

#include <rte_common.h>

#include "host_fullmatch/protocols/http/http.h"
#include "host_fullmatch/protocols/ssh/ssh.h"

static void keep(struct session *session, unsigned sender, struct bytes bytes)
{
    struct doubt *doubt = &session->doubt;

    if (!growing_append(session, &doubt->said[sender], bytes))
        doubt_close(session);
    else if (sender == 0 && doubt->said[0].length > WEIR_LONGEST_WAIT)
        doubt->is_cut = true;
}

void doubt_open(struct session *session, struct bytes said)
{
    session->doubt.is_open = true;
    keep(session, 0, said);
}

void doubt_close(struct session *session)
{
    for (unsigned sender = 0; sender < 2; sender++)
        growing_free(session, &session->doubt.said[sender]);
    session->doubt = (struct doubt){0};
}

static enum detection ask(const struct parser *parser, const struct doubt *doubt, unsigned sender)
{
    struct opening opening = {.bytes = growing_bytes(&doubt->said[sender]), .direction = sender};

    opening.bytes.length = RTE_MIN(opening.bytes.length, OPENING_LIMIT);
    return parser->detect(&opening);
}

static bool client_shows_http(struct session *session, uint32_t first_new, uint32_t *request_at)
{
    const struct doubt *doubt = &session->doubt;

    if (first_new < OPENING_LIMIT && ask(&http_parser, doubt, 0) == DETECTED)
        return true;
    return suspect_is(session->suspect, WEIR_FACT_ENFORCED) &&
           http_find_request(growing_bytes(&doubt->said[0]), first_new, false, request_at);
}

static const struct parser *hear_server(struct session *session)
{
    /* Those whose servers leave no doubt. */
    static const struct parser *const parsers[] = {&http_parser, &ssh_parser};
    struct doubt *doubt = &session->doubt;
    bool may_yet_tell = false;

    for (size_t i = 0; i < RTE_DIM(parsers); i++) {
        enum detection answer = ask(parsers[i], doubt, 1);

        if (answer == DETECTED && parsers[i]->service != session->service)
            return parsers[i];
        may_yet_tell |= answer == DETECTED_MAYBE;
    }
    if (!may_yet_tell || doubt->said[1].length >= OPENING_LIMIT)
        doubt_close(session);
    return NULL;
}

const struct parser *doubt_review(struct session *session, unsigned sender, struct bytes bytes,
                                  uint32_t passed_over, uint32_t *request_at)
{
    struct doubt *doubt = &session->doubt;
    uint32_t first_new = bytes.length > 0 ? doubt->said[sender].length : 0;

    if (passed_over > 0 && sender == 1)
        doubt_close(session);
    else if (passed_over > 0)
        doubt->is_cut = true;
    if (!doubt_awaits(doubt, sender))
        return NULL;
    keep(session, sender, bytes);
    if (!doubt->is_open)
        return NULL;
    if (sender == 1)
        return hear_server(session);
    return session->service != WEIR_SERVICE_HTTP &&
                   client_shows_http(session, first_new, request_at)
               ? &http_parser
               : NULL;
}
