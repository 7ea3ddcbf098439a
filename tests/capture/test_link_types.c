#include "tests/capture/fixtures.h"

#include <string.h>

#define HEADER(text) text, sizeof(text) - 1
#define PACKET_BYTES 40
#define CUT_OFF 100

static const struct link {
    const char *header;
    uint32_t header_length;
    uint16_t type;
    uint16_t ethertype;
} links[] = {
    {HEADER("\x02\0\0\0"), 0, 0x0800},
    {HEADER("\0\0\0\x1e"), 0, 0x86dd},
    {HEADER("\x07\0\0\0"), 0, 0},
    {HEADER("\0\0\0\x18"), 108, 0x86dd},
    {HEADER("\xff\x03\0\x21"), 9, 0x0800},
    {HEADER("\x57"), 9, 0x86dd},
    {HEADER("\xff\x03\xc0\x21"), 9, 0},
    {HEADER("\x0f\0\x08\0"), 50, 0x0800},
    {HEADER(""), 12, 0x0800},
    {HEADER(""), 14, 0x86dd},
    {HEADER(""), 101, 0x0800},
    {HEADER(""), 228, 0x0800},
    {HEADER(""), 229, 0x86dd},
    {HEADER("\x0f\0\x88\x47"), 104, 0x8847},
    {HEADER("\0\0\0\x01\0\x06xxxxxx\0\0\x81\0"), 113, 0x8100},
    {HEADER("\x86\xdd\0\0\0\0\0\x01\0\x01\0\x06xxxxxx\0\0"), 276, 0x86dd},
};

/* A capture of the first `length` bytes of one frame. */
static struct sample one_frame(const struct link *link, uint32_t length)
{
    const uint32_t words[] = {0xa1b2c3d4, 2, 0, 0,      65535,
                              link->type, 0, 0, length, length + CUT_OFF};
    struct sample sample = {0};

    for (size_t i = 0; i < sizeof words / sizeof *words; i++)
        put_number(&sample, words[i], 4);
    uint8_t *frame = sample.bytes + sample.size;
    memcpy(frame, link->header, link->header_length);
    memset(frame + link->header_length, link->ethertype == 0x86dd ? 0x60 : 0x45, PACKET_BYTES);
    sample.size += length;
    return sample;
}

static void presents_each_as_ethernet(void **state)
{
    (void)state;
    for (const struct link *link = links; link < links + sizeof links / sizeof *links; link++) {
        struct sample sample = one_frame(link, link->header_length + PACKET_BYTES);
        struct capture *capture = open_sample(&sample);
        struct capture_frame frame;

        assert_true(capture_next(capture, &frame));
        assert_int_equal(frame.length, 14 + PACKET_BYTES);
        assert_int_equal(frame.wire_length, frame.length + CUT_OFF);
        assert_int_equal(frame.data[12] << 8 | frame.data[13], link->ethertype);
        assert_memory_equal(frame.data + 14, sample.bytes + sample.size - PACKET_BYTES,
                            PACKET_BYTES);
        expect_end(capture, NULL);
    }
}

static void a_cut_link_header_is_no_ip(void **state)
{
    (void)state;
    for (const struct link *link = links; link < links + sizeof links / sizeof *links; link++) {
        for (uint32_t length = 0; length < link->header_length; length++) {
            struct sample sample = one_frame(link, length);
            struct capture *capture = open_sample(&sample);
            struct capture_frame frame;

            assert_true(capture_next(capture, &frame));
            assert_int_equal(frame.data[12] << 8 | frame.data[13], 0);
            expect_end(capture, NULL);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(presents_each_as_ethernet),
        cmocka_unit_test(a_cut_link_header_is_no_ip),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
