#include <setjmp.h>
#include <stdalign.h>
#include <stdarg.h>
#include <stddef.h>
#include <string.h>

#include "targets/dpdk/ports/offload.h"

#include <cmocka.h>

#define SCTP_CHECKSUM_AT 8
#define ALIGNMENTS 8

/* The checksum's own bytes count as zeros, so only vectors that have zeros there can serve. */
static void check_at_each_alignment(const uint8_t *vector, uint32_t length, const char *crc)
{
    for (uint16_t start = 0; start < ALIGNMENTS; start++) {
        alignas(ALIGNMENTS) uint8_t frame[64];
        uint8_t expected[sizeof frame];
        const struct virtio_net_hdr offload = {
            .flags = VIRTIO_NET_HDR_F_NEEDS_CSUM,
            .csum_start = start,
            .csum_offset = SCTP_CHECKSUM_AT,
        };

        memset(frame, 0x5a, sizeof frame);
        memcpy(frame + start, vector, length);
        memset(frame + start + SCTP_CHECKSUM_AT, 0xff, 4);
        memcpy(expected, frame, sizeof frame);
        memcpy(expected + start + SCTP_CHECKSUM_AT, crc, 4);

        offload_complete_checksum(frame, start + length, &offload);
        assert_memory_equal(frame, expected, sizeof frame);
    }
}

/* Both are iSCSI's examples of CRC32C. */
static void completes_an_sctp_checksum_at_each_alignment(void **state)
{
    static const uint8_t ZEROS[32];
    static const uint8_t READ_COMMAND[48] = {
        0x01, 0xc0, [16] = 0x14, [22] = 0x04, [27] = 0x14, [31] = 0x18, [32] = 0x28, [40] = 0x02,
    };

    (void)state;
    check_at_each_alignment(ZEROS, sizeof ZEROS, "\xaa\x36\x91\x8a");
    check_at_each_alignment(READ_COMMAND, sizeof READ_COMMAND, "\x56\x3a\x96\xd9");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(completes_an_sctp_checksum_at_each_alignment),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
