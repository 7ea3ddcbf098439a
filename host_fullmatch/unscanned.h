/* The rules that the NIC's scan of a response body cannot vouch for. */
#ifndef WEIR_HOST_UNSCANNED_H
#define WEIR_HOST_UNSCANNED_H

#include "host_fullmatch/inspector.h"
#include "host_fullmatch/protocols/parser.h"

/* Whether one may yet match the response, whose head is whole, while the flowbits stay as they are.
 * Comes after the suspect's `inspector_finish`. */
bool unscanned_may_match(struct inspector *inspector, const struct parser *parser,
                         struct transaction *transaction);

#endif
