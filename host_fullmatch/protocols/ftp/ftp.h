#ifndef WEIR_HOST_FTP_H
#define WEIR_HOST_FTP_H

#include "host_fullmatch/protocols/parser.h"

extern const struct parser ftp_parser;

#endif
