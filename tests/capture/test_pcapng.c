#include "tests/capture/fixtures.h"

#define ETHERNET 1
#define WIRELESS 105
#define OBSOLETE_PACKET 2
#define ENHANCED_PACKET 6

static void begin_block(struct sample *sample, uint32_t type)
{
    put_number(sample, type, 4);
    put_number(sample, 0, 4);
}

static void end_block(struct sample *sample)
{
    size_t start = sample->record_count == 0 ? 0 : sample->record_ends[sample->record_count - 1];
    size_t end = (sample->size + 3) / 4 * 4 + 4;

    sample->size = start + 4;
    put_number(sample, end - start, 4);
    sample->size = end - 4;
    put_number(sample, end - start, 4);
    end_record(sample);
}

static void put_section(struct sample *sample, bool big_endian)
{
    sample->big_endian = big_endian;
    begin_block(sample, 0x0a0d0d0a);
    put_number(sample, 0x1a2b3c4d, 4);
    put_number(sample, 1, 2);
    put_number(sample, 0, 2);
    put_number(sample, UINT64_MAX, 8);
    end_block(sample);
}

static void put_option(struct sample *sample, uint16_t code, uint64_t value, uint16_t size)
{
    put_number(sample, code, 2);
    put_number(sample, size, 2);
    put_number(sample, value, size);
    put_number(sample, 0, (4 - size % 4) % 4);
}

/* A resolution of 0 leaves out all options. */
static void put_interface(struct sample *sample, uint16_t link_type, uint32_t snap_length,
                          uint8_t resolution, int64_t offset)
{
    begin_block(sample, 1);
    put_number(sample, link_type, 2);
    put_number(sample, 0, 2);
    put_number(sample, snap_length, 4);
    if (resolution != 0) {
        put_option(sample, 2, 0x616161, 3);
        put_option(sample, 9, resolution, 1);
        put_option(sample, 14, offset, 8);
        put_option(sample, 0, 0, 0);
    }
    end_block(sample);
}

static void put_packet(struct sample *sample, uint32_t type, uint32_t interface, uint64_t ticks,
                       uint32_t length)
{
    begin_block(sample, type);
    put_number(sample, interface, type == OBSOLETE_PACKET ? 2 : 4);
    if (type == OBSOLETE_PACKET)
        put_number(sample, 77, 2);
    put_number(sample, ticks >> 32, 4);
    put_number(sample, ticks, 4);
    put_number(sample, length, 4);
    put_number(sample, length + 1, 4);
    put_frame(sample, length);
    end_block(sample);
}

static void put_simple_packet(struct sample *sample, uint32_t length, uint32_t wire_length)
{
    begin_block(sample, 3);
    put_number(sample, wire_length, 4);
    put_frame(sample, length);
    end_block(sample);
}

static struct sample two_sections(bool big_endian)
{
    struct sample sample = {0};

    put_section(&sample, big_endian);
    put_interface(&sample, ETHERNET, 21, 0, 0);
    put_interface(&sample, WIRELESS, 0, 0, 0);
    put_interface(&sample, ETHERNET, 0, 9, 100);
    put_packet(&sample, ENHANCED_PACKET, 0, UINT64_C(1700000000000001), 15);
    put_simple_packet(&sample, 18, 18);
    put_simple_packet(&sample, 21, 900);
    begin_block(&sample, 0xbad);
    put_number(&sample, 0, 8);
    end_block(&sample);
    put_interface(&sample, ETHERNET, 0, 12, 0);
    put_interface(&sample, ETHERNET, 0, 3, 0);
    put_packet(&sample, OBSOLETE_PACKET, 2, 5, 16);
    put_packet(&sample, ENHANCED_PACKET, 3, 7999, 0);
    put_packet(&sample, ENHANCED_PACKET, 4, 2, 1);

    put_section(&sample, !big_endian);
    put_interface(&sample, ETHERNET, 0, 0x80 | 20, -1);
    put_packet(&sample, ENHANCED_PACKET, 0, UINT64_C(3400000003) << 19, 14);
    return sample;
}

static void reads_every_kind_of_block(void **state)
{
    (void)state;
    for (int big_endian = 0; big_endian < 2; big_endian++) {
        struct sample sample = two_sections(big_endian);
        struct capture *capture = open_sample(&sample);

        expect_frame(capture, 15, 16, UINT64_C(1700000000000001000));
        expect_frame(capture, 18, 18, UINT64_C(1700000000000001000));
        expect_frame(capture, 21, 900, UINT64_C(1700000000000001000));
        expect_frame(capture, 16, 17, UINT64_C(100000000005));
        expect_frame(capture, 0, 1, 7);
        expect_frame(capture, 1, 2, 2000000);
        expect_frame(capture, 14, 15, UINT64_C(1700000000500000000));
        expect_end(capture, NULL);
    }
}

static void refuses_a_first_frame_of_another_link_type(void **state)
{
    struct sample sample = {0};

    (void)state;
    put_section(&sample, false);
    put_interface(&sample, WIRELESS, 0, 0, 0);
    put_packet(&sample, ENHANCED_PACKET, 0, 0, 20);
    expect_refusal(file_with(sample.bytes, sample.size), "105 (802.11)");
}

static void fails_at_a_later_frame_of_another_link_type(void **state)
{
    struct sample sample = {0};
    struct capture_frame frame;

    (void)state;
    put_section(&sample, false);
    put_interface(&sample, ETHERNET, 0, 0, 0);
    put_interface(&sample, WIRELESS, 0, 0, 0);
    put_packet(&sample, ENHANCED_PACKET, 0, 0, 20);
    put_packet(&sample, ENHANCED_PACKET, 1, 0, 20);
    struct capture *capture = open_sample(&sample);
    expect_frame(capture, 20, 21, 0);
    assert_false(capture_next(capture, &frame));
    assert_true(capture_failed(capture));
    expect_end(capture, "105 (802.11)");
}

static void forgets_interfaces_at_a_new_section(void **state)
{
    struct sample sample = {0};

    (void)state;
    put_section(&sample, false);
    put_interface(&sample, ETHERNET, 0, 0, 0);
    put_section(&sample, false);
    put_packet(&sample, ENHANCED_PACKET, 0, 0, 20);
    expect_end(open_sample(&sample), "interface that was not described");
}

static void survives_any_cut_or_flip(void **state)
{
    struct sample sample = two_sections(false);

    (void)state;
    check_every_truncation(&sample);
    check_every_flipped_bit(&sample);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_every_kind_of_block),
        cmocka_unit_test(refuses_a_first_frame_of_another_link_type),
        cmocka_unit_test(fails_at_a_later_frame_of_another_link_type),
        cmocka_unit_test(forgets_interfaces_at_a_new_section),
        cmocka_unit_test(survives_any_cut_or_flip),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
