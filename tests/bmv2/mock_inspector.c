/* Puts the P4 tests' mock extern in bmv2. Standard input is a file with the result to give, and
 * standard output gets what the extern was given. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "targets/bmv2/inspector.h"
#include "targets/dpdk/p4/pipeline.h"
#include "tests/p4/harness.h"

void harness_print_bytes(const void *bytes, size_t size)
{
    printf(" x");
    for (size_t i = 0; i < size; i++)
        printf("%02x", ((const uint8_t *)bytes)[i]);
}

/* NOLINTNEXTLINE(readability-non-const-parameter) */
void inspector_run(uint8_t *frame, uint32_t length, struct weir_dpi_request *request,
                   struct weir_host *message, struct weir_dpi_result *result)
{
    struct weir_dpi_result chosen;

    (void)frame;
    (void)length;
    if (pread(STDIN_FILENO, &chosen, sizeof chosen, 0) != sizeof chosen)
        abort();
    p4_extern_weir_dpi(&chosen, request, message, result);
    (void)fflush(stdout);
}
