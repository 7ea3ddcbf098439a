/* What an EVE alert says of a message. Begins zeroed. */
#ifndef WEIR_HOST_MAIL_SUMMARY_H
#define WEIR_HOST_MAIL_SUMMARY_H

#include "host_fullmatch/protocols/growing.h"

enum summary_field {
    SUMMARY_HELO,
    SUMMARY_MAIL_FROM,
    SUMMARY_RCPT_TO,
    SUMMARY_FROM,
    SUMMARY_TO,
    SUMMARY_CC,
    SUMMARY_ATTACHMENT,
};

struct summary {
    struct growing helo;    /* It outlasts the message. */
    struct growing entries; /* Each is a byte for its field, a byte of length, and the text. */
};

void summary_add(struct session *session, struct summary *summary, enum summary_field field,
                 struct bytes text);

/* Adds "smtp" and "email". */
void summary_describe(const struct summary *summary, json_t *event);

#endif
