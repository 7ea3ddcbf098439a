#ifndef WEIR_HOST_HTTP_H
#define WEIR_HOST_HTTP_H

#include "host_fullmatch/protocols/parser.h"

extern const struct parser http_parser;

/* Looks for a request among a client's first bytes that detection has rejected. Those before
 * `first_new` have been searched. Only `is_midstream` may a request begin inside a line. */
bool http_find_request(struct bytes text, uint32_t first_new, bool is_midstream, uint32_t *at);

#endif
