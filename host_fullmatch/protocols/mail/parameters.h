#ifndef WEIR_HOST_MAIL_PARAMETERS_H
#define WEIR_HOST_MAIL_PARAMETERS_H

#include "host_fullmatch/protocols/growing.h"

/* Finds a parameter in a header's value, such as `attachment; filename="a.txt"`, and sets `out` to
 * it, undecoded. The sections of RFC 2231 are joined. Leaves `out` alone if it is absent. */
bool find_parameter(struct session *session, struct bytes header, const char *name,
                    struct growing *out);

#endif
