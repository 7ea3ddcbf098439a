#ifndef WEIR_HOST_SMTP_H
#define WEIR_HOST_SMTP_H

#include "host_fullmatch/protocols/parser.h"

extern const struct parser smtp_parser;

#endif
