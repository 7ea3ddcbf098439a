#ifndef WEIR_HOST_DNS_H
#define WEIR_HOST_DNS_H

#include "host_fullmatch/protocols/parser.h"

#define DNS_PORT 53

extern const struct parser dns_parser;

#endif
