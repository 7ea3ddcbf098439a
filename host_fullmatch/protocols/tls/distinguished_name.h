#ifndef WEIR_HOST_TLS_DISTINGUISHED_NAME_H
#define WEIR_HOST_TLS_DISTINGUISHED_NAME_H

#include "host_fullmatch/protocols/growing.h"

/* Appends the content of an X.501 Name as rules spell it: "C=US, O=Example + OU=Two, CN=host".
 * False if it is malformed, or memory is out. */
bool spell_distinguished_name(struct session *session, struct bytes name, struct growing *text);

#endif
