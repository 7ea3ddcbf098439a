/* A session's insides, for the files that make up session.h and parser.h. */
#ifndef WEIR_HOST_SESSION_STATE_H
#define WEIR_HOST_SESSION_STATE_H

#include "host_fullmatch/protocols/growing.h"
#include "host_fullmatch/protocols/session.h"

/* The NIC compares positions modulo 2^32, so a longer skip is asked for in parts. */
#define LONGEST_SKIP (1u << 30)

/* See scanning.h. */
struct scan_request {
    bool is_decided;
    bool is_asked_for;
    uint8_t generation;
    uint8_t sender;
    uint32_t from;
    uint32_t wanted_from;
};

/* See doubt.h. */
struct doubt {
    bool is_open;
    bool is_cut; /* The client has said more than is kept. */
    struct growing said[2];
};

/* One sender, in the NIC's numbering of directions. */
struct session_side {
    bool has_begun;
    bool is_rejected; /* Its first bytes are no protocol's. */
    bool has_ended;
    bool is_flushed; /* Its unfinished message has been inspected, and nothing has come since. */
    uint32_t start;
    uint32_t next;          /* The position after all that was taken. */
    uint64_t skip;          /* Bytes from `next` on that the parser does not want. */
    struct growing opening; /* What it sent before the protocol was known. */
};

struct session {
    TAILQ_ENTRY(session) by_age; /* Linked while it may hold memory. */
    TAILQ_ENTRY(session) in_class;
    size_t bytes;
    size_t lead_bytes;    /* What the inspector keeps for its transactions. */
    size_t weighed_bytes; /* What its class knows of, or 0 while it is in none. */
    struct sessions *all;
    struct suspect *suspect; /* The one being inspected. */
    struct suspect last;     /* Stands in for a frame when the flow ends without one. */

    uint32_t service;
    const struct parser *parser; /* NULL when nothing is parsed. */
    void *state;
    unsigned reversed; /* 1 if the NIC takes the server for the client. */
    unsigned first_sender;
    struct session_side sides[2];
    struct doubt doubt;
    struct scan_request scan;
    uint32_t request_at; /* Where in the client's opening a request follows other bytes, or 0. */

    bool is_finished;
    bool has_timed_out;
    bool is_unwanted;     /* No rule inspected its protocol. */
    bool skips_old_turns; /* An earlier session has parsed them. */
    bool has_met_reset;
    bool is_encrypted;
    bool is_starved; /* Memory ran out, so bytes go unparsed. */
    bool is_upgrading;
    struct bytes unread;
};

/* Whether a loaded rule is about that WEIR_SERVICE_*. */
bool session_inspects(const struct session *session, uint32_t service);

#endif
