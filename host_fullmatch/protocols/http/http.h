#ifndef WEIR_HOST_HTTP_H
#define WEIR_HOST_HTTP_H

#include "host_fullmatch/protocols/parser.h"

extern const struct parser http_parser;

#endif
