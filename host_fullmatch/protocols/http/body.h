/* Decodes and keeps the first BODY_LIMIT bytes of a body, and has it and its files inspected. */
#ifndef WEIR_HOST_HTTP_BODY_H
#define WEIR_HOST_HTTP_BODY_H

#include "host_fullmatch/protocols/expansion.h"
#include "host_fullmatch/protocols/http/inflater.h"
#include "host_fullmatch/protocols/http/multipart.h"

#define BODY_LAYER_LIMIT 2u

struct exchange;

/* Begins zeroed. */
struct body {
    struct growing content;
    struct multipart multipart;
    struct inflater *layers[BODY_LAYER_LIMIT]; /* The outermost first. NULL passes bytes through. */
    unsigned layer_count;
    struct expansion expansion;
    uint32_t between_layers;
    uint32_t inspected;
    bool has_begun;
    bool is_settled;          /* WHOLE has been announced for all of `content`. */
    bool was_shown_undecoded; /* And has had no bytes since. */
    bool is_closed;           /* More bytes would be of no use. */
};

/* Notes how the headers say that the body is encoded. */
void body_read_headers(struct exchange *exchange, unsigned direction);

/* Whether the body's next bytes could matter to a rule. */
bool body_is_wanted(const struct exchange *exchange, unsigned direction);

/* Whether the NIC could scan a body of which so many bytes have come, and so many are left. */
bool body_can_be_scanned(const struct exchange *exchange, unsigned direction, uint64_t left);

/* Ends such a body without having it inspected. */
void body_pass(struct exchange *exchange, unsigned direction, uint64_t left);

void body_add(struct exchange *exchange, unsigned direction, struct bytes bytes);

/* Bytes are missing. Plain content goes on after the hole. */
void body_lose(struct exchange *exchange, unsigned direction);

/* Has what was added inspected. */
void body_inspect(struct exchange *exchange, unsigned direction);

/* Has the body inspected as a whole one. */
void body_settle(struct exchange *exchange, unsigned direction);

/* The body has ended, though stray bytes may yet be added to it. */
void body_finish(struct exchange *exchange, unsigned direction);

void body_free(struct session *session, struct body *body);

#endif
