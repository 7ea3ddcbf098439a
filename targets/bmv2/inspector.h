/* What the switch's primitive needs from C. */
#ifndef WEIR_BMV2_INSPECTOR_H
#define WEIR_BMV2_INSPECTOR_H

#include "p4src/dpi_headers.h"

/* `frame` is all that arrived, with the host header if it had one. Only a fetch is written to. */
void inspector_run(uint8_t *frame, uint32_t length, struct weir_dpi_request *request,
                   struct weir_host *message, struct weir_dpi_result *result);

#endif
