/* Asks each parser whether some first bytes are its protocol's. */
#ifndef WEIR_HOST_DETECTION_H
#define WEIR_HOST_DETECTION_H

#include "host_fullmatch/protocols/parser.h"

/* Sets `found` when the answer is DETECTED or DETECTED_REVERSED. */
enum detection detect_protocol(struct opening opening, const struct parser **found);

/* NULL for a WEIR_SERVICE_* that is no protocol. */
const struct parser *parser_of(uint32_t service);

/* As EVE's "app_proto" has it; NULL while it is unknown. */
const char *service_name(uint32_t service);

#endif
