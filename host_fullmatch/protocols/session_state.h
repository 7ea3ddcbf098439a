/* A session's insides, for the files that make up session.h and parser.h. */
#ifndef WEIR_HOST_SESSION_STATE_H
#define WEIR_HOST_SESSION_STATE_H

#include "host_fullmatch/protocols/growing.h"
#include "host_fullmatch/protocols/session.h"

/* The most that all parsers together may hold. */
#define SESSIONS_BYTES ((size_t)1 << 30)

/* One sender, in the NIC's numbering of directions. */
struct session_side {
    bool has_begun;
    bool is_rejected; /* Its first bytes are no protocol's. */
    bool has_ended;
    uint32_t start;
    uint32_t next;          /* The position after all that was taken. */
    uint64_t skip;          /* Bytes from `next` on that the parser does not want. */
    struct growing opening; /* What it sent before the protocol was known. */
};

struct session {
    TAILQ_ENTRY(session) by_age; /* Linked while it may hold memory. */
    struct sessions *all;
    struct suspect *suspect; /* The one being inspected. */
    struct suspect last;     /* Stands in for a frame when the flow ends without one. */

    uint32_t service;
    const struct parser *parser; /* NULL when nothing is parsed. */
    void *state;
    unsigned reversed; /* 1 if the NIC takes the server for the client. */
    unsigned first_sender;
    struct session_side sides[2];

    bool is_finished;
    bool has_timed_out;
    bool is_encrypted;
    bool is_starved; /* Memory ran out, so bytes go unparsed. */
    bool is_upgrading;
    struct bytes unread;
};

#endif
