#ifndef WEIR_HOST_SMB_H
#define WEIR_HOST_SMB_H

#include "host_fullmatch/protocols/parser.h"

extern const struct parser smb_parser;
extern const struct parser dcerpc_parser;

#endif
