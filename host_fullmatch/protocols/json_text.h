#ifndef WEIR_HOST_JSON_TEXT_H
#define WEIR_HOST_JSON_TEXT_H

#include "host_fullmatch/protocols/parser.h"

/* Bytes from a packet as a string. Those that are not UTF-8 become `\xNN`. */
json_t *json_text(struct bytes text);
void json_add_text(json_t *object, const char *name, struct bytes text);

#endif
