#ifndef WEIR_HOST_SSH_H
#define WEIR_HOST_SSH_H

#include "host_fullmatch/protocols/parser.h"

extern const struct parser ssh_parser;

#endif
