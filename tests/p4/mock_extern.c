/* Shows the harness's driver what the extern was given, and returns the result that it chose. */
#include <stdio.h>
#include <string.h>

#include "p4src/dpi_codec.h"
#include "targets/dpdk/p4/pipeline.h"
#include "tests/p4/harness.h"

void p4_extern_weir_dpi(void *context, struct weir_dpi_request *request, struct weir_host *host,
                        struct weir_dpi_result *result)
{
    uint8_t host_bytes[WEIR_HOST_BYTES];

    weir_host_write(host, host_bytes);
    printf("extern");
    harness_print_bytes(request, sizeof *request);
    harness_print_bytes(host_bytes, sizeof host_bytes);
    putchar('\n');

    /* The round trip through the codec shows in any frame that goes to the host. */
    memset(host, 0, sizeof *host);
    weir_host_read(host, host_bytes);
    memcpy(result, context, sizeof *result);
    host->cause = result->match_id;
}
