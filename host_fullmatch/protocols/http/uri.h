/* Splits and normalises a request's target, as Suricata's IDS personality does. */
#ifndef WEIR_HOST_HTTP_URI_H
#define WEIR_HOST_HTTP_URI_H

#include "host_fullmatch/protocols/http/text.h"

/* A part that is missing is NO_TEXT. */
struct authority {
    struct bytes host, port;
};

struct uri {
    struct authority authority;
    struct bytes path, query, fragment;
};

struct uri uri_split(struct bytes target);

/* For a Host header, or the target of CONNECT. */
struct authority authority_split(struct bytes text);

/* 0 unless there is a valid one. */
uint16_t authority_port(struct authority authority);

/* These append no more bytes than the parts were split from, to room that was reserved. */
void uri_put_path(struct growing *out, struct bytes path);
void uri_put_normalised(struct growing *out, const struct uri *uri);
void uri_put_host(struct growing *out, struct bytes host);

#endif
