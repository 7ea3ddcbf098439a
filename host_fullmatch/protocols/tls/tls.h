#ifndef WEIR_HOST_TLS_H
#define WEIR_HOST_TLS_H

#include "host_fullmatch/protocols/parser.h"

extern const struct parser tls_parser;

#endif
