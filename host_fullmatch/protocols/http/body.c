#include "host_fullmatch/protocols/http/body.h"

#include <rte_common.h>

#include "host_fullmatch/protocols/http/exchange.h"

#define PIECE_SIZE 8192u

/* The inner layer may be a bomb that decodes to nothing. */
#define BETWEEN_LAYERS_LIMIT (8 * BODY_LIMIT)

#define BOUNDARY_LIMIT 256u

/* A finished body up to this size is kept, so that stray bytes are seen as its continuation. */
#define KEPT_LIMIT 4096u

static struct body *body_of(struct exchange *exchange, unsigned direction)
{
    return &exchange->messages[direction].body;
}

static unsigned count_layers(struct bytes codings)
{
    unsigned count = 0;

    while (codings.length > 0) {
        struct bytes coding = header_take_word(&codings);

        count +=
            contains_caseless(coding, TEXT("gzip")) || contains_caseless(coding, TEXT("deflate"));
    }
    return count;
}

void body_read_headers(struct exchange *exchange, unsigned direction)
{
    const struct headers *headers = &exchange->messages[direction].headers;
    struct body *body = body_of(exchange, direction);

    body->layer_count += count_layers(headers_value(headers, HEADER_CONTENT_ENCODING)) +
                         count_layers(headers_value(headers, HEADER_TRANSFER_ENCODING));
    if (body->layer_count > BODY_LAYER_LIMIT) {
        body->layer_count = BODY_LAYER_LIMIT;
        session_note_limit(exchange->session);
    }
    if (direction == HTTP_REQUEST && exchange_method_is(exchange, TEXT("POST")) &&
        body->multipart.delimiter.length == 0) {
        struct bytes boundary =
            header_parameter(headers_value(headers, HEADER_CONTENT_TYPE), TEXT("boundary="));
        if (boundary.length > 0 && boundary.length <= BOUNDARY_LIMIT)
            body->is_closed = !multipart_begin(exchange->session, &body->multipart, boundary);
    }
}

bool body_is_wanted(const struct exchange *exchange, unsigned direction)
{
    const struct session *session = exchange->session;
    const struct body *body = &exchange->messages[direction].body;
    uint32_t own =
        direction == HTTP_REQUEST ? WEIR_BUFFER_HTTP_REQUEST_BODY : WEIR_BUFFER_HTTP_RESPONSE_BODY;

    if (body->is_closed)
        return false;
    if (session_wants(session, own, direction) ||
        session_wants(session, WEIR_BUFFER_FILE_DATA, direction))
        return true;
    /* A file has a name once it has a byte. */
    return session_wants(session, WEIR_BUFFER_FILE_NAME, direction) &&
           (body->content.length == 0 || body->multipart.delimiter.length > 0);
}

static void announce(struct exchange *exchange, unsigned direction, bool is_whole)
{
    struct body *body = body_of(exchange, direction);
    struct transaction *transaction = &exchange->transaction;
    enum multipart_event event;

    if (body->content.length == 0 || body->is_settled ||
        (!is_whole && body->inspected == body->content.length))
        return;
    transaction->body_goes_on[direction] = true;
    while (body->multipart.delimiter.length > 0 &&
           (event = multipart_next(&body->multipart, growing_bytes(&body->content), is_whole))) {
        if (event == MULTIPART_FILE_BEGAN)
            transaction->files_begun[direction]++;
        else
            session_inspect(exchange->session, transaction, direction, WEIR_STAGE_WHOLE);
    }
    transaction->body_goes_on[direction] = false;
    body->inspected = body->content.length;
    body->is_settled = is_whole;
    session_inspect(exchange->session, transaction, direction,
                    is_whole ? WEIR_STAGE_WHOLE : WEIR_STAGE_GROWING);
}

static void free_layers(struct body *body, unsigned first)
{
    for (unsigned layer = first; layer < BODY_LAYER_LIMIT; layer++) {
        inflater_free(body->layers[layer]);
        body->layers[layer] = NULL;
    }
}

static void start_over(struct body *body)
{
    body->content.length = body->inspected = 0;
    body->multipart = (struct multipart){.delimiter = body->multipart.delimiter};
}

static void keep(struct exchange *exchange, unsigned direction, struct bytes bytes)
{
    struct body *body = body_of(exchange, direction);

    if (bytes.length == 0)
        return;
    if (body->content.length == 0) {
        exchange->transaction.files_begun[direction]++;
        exchange->transaction.body_is_new[direction] = true;
    }
    body->is_settled = false;
    bytes = text_first(bytes, BODY_LIMIT - body->content.length);
    if (!growing_append(exchange->session, &body->content, bytes) ||
        body->content.length == BODY_LIMIT)
        body->is_closed = true;
}

/* What was decoded by mistake is inspected too, since it might not have been a mistake. */
static void keep_undecoded(struct exchange *exchange, unsigned direction, unsigned layer)
{
    struct body *body = body_of(exchange, direction);

    announce(exchange, direction, true);
    start_over(body);
    keep(exchange, direction, inflater_input(body->layers[layer]));
    free_layers(body, layer);
}

static void decode(struct exchange *exchange, unsigned direction, unsigned layer,
                   struct bytes input)
{
    struct body *body = body_of(exchange, direction);
    uint8_t room[PIECE_SIZE];

    while (!body->is_closed && layer < BODY_LAYER_LIMIT && body->layers[layer]) {
        struct growing piece = {
            .data = room,
            .capacity = expansion_room(exchange->session, &body->expansion, sizeof(room)),
        };
        if (piece.capacity == 0) {
            body->is_closed = true;
            return;
        }
        enum inflation inflation = inflater_run(body->layers[layer], &input, &piece);

        expansion_pay(exchange->session, &body->expansion, piece.length);
        decode(exchange, direction, layer + 1, growing_bytes(&piece));
        if (layer == 0 && (body->between_layers += piece.length) > BETWEEN_LAYERS_LIMIT) {
            session_note_limit(exchange->session);
            body->is_closed = true;
        } else if (inflation == INFLATION_MISTAKEN) {
            keep_undecoded(exchange, direction, layer);
        } else if (inflation == INFLATION_OVER) {
            body->is_closed = true;
        } else if (input.length == 0 && piece.length < piece.capacity) {
            return;
        }
    }
    if (!body->is_closed)
        keep(exchange, direction, input);
}

void body_add(struct exchange *exchange, unsigned direction, struct bytes bytes)
{
    struct body *body = body_of(exchange, direction);

    if (bytes.length == 0 || !body_is_wanted(exchange, direction))
        return;
    if (!body->has_begun) {
        body->has_begun = true;
        for (unsigned layer = 0; layer < body->layer_count; layer++)
            if (!(body->layers[layer] = inflater_create(exchange->session)))
                body->is_closed = true;
    }
    body->was_shown_undecoded = false;
    expansion_earn(&body->expansion, bytes.length);
    decode(exchange, direction, 0, bytes);
    if (body->is_closed)
        body_finish(exchange, direction);
}

bool body_can_be_scanned(const struct exchange *exchange, unsigned direction, uint64_t left)
{
    const struct message *message = &exchange->messages[direction];
    const struct body *body = &message->body;

    /* A shorter one would be needed again for stray bytes. */
    return body->layer_count == 0 && !body->is_closed &&
           body->content.length == message->body_length &&
           (left > KEPT_LIMIT || left + body->content.length > KEPT_LIMIT);
}

void body_pass(struct exchange *exchange, unsigned direction, uint64_t left)
{
    struct body *body = body_of(exchange, direction);

    body->is_closed = left >= BODY_LIMIT - body->content.length;
    body->is_settled = true;
    start_over(body);
    growing_free(exchange->session, &body->content);
}

void body_lose(struct exchange *exchange, unsigned direction)
{
    struct body *body = body_of(exchange, direction);

    if (body->layers[0] || (!body->has_begun && body->layer_count > 0)) {
        body_finish(exchange, direction);
        body->is_closed = true;
    }
}

void body_inspect(struct exchange *exchange, unsigned direction)
{
    announce(exchange, direction, false);
}

/* The first layer that, if the body ends here, was not compressed after all, or else the limit. */
static unsigned mistaken_layer(const struct body *body)
{
    unsigned layer = body->is_closed || body->was_shown_undecoded ? BODY_LAYER_LIMIT : 0;

    while (layer < BODY_LAYER_LIMIT &&
           !(body->layers[layer] && inflater_was_mistaken(body->layers[layer])))
        layer++;
    return layer;
}

void body_settle(struct exchange *exchange, unsigned direction)
{
    struct body *body = body_of(exchange, direction);
    unsigned layer = mistaken_layer(body);

    announce(exchange, direction, true);
    if (layer == BODY_LAYER_LIMIT)
        return;

    /* The end may be forged, so decoding must be able to go on. */
    struct growing decoded = body->content;
    body->content = (struct growing){0};
    start_over(body);
    keep(exchange, direction, inflater_input(body->layers[layer]));
    announce(exchange, direction, true);
    start_over(body);
    keep(exchange, direction, growing_bytes(&decoded));
    growing_free(exchange->session, &decoded);
    body->is_settled = body->was_shown_undecoded = true;
}

void body_finish(struct exchange *exchange, unsigned direction)
{
    struct body *body = body_of(exchange, direction);
    unsigned layer = mistaken_layer(body);

    if (layer < BODY_LAYER_LIMIT)
        keep_undecoded(exchange, direction, layer);
    announce(exchange, direction, true);
    free_layers(body, 0);
    if (body->content.length > KEPT_LIMIT) {
        start_over(body);
        growing_free(exchange->session, &body->content);
    }
}

void body_free(struct session *session, struct body *body)
{
    free_layers(body, 0);
    growing_free(session, &body->content);
    growing_free(session, &body->multipart.delimiter);
    *body = (struct body){0};
}
