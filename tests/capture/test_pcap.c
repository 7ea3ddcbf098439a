#include "tests/capture/fixtures.h"

#define MICROSECONDS 0xa1b2c3d4
#define NANOSECONDS 0xa1b23c4d

static struct sample header(bool big_endian, uint32_t magic, uint32_t link_type)
{
    struct sample sample = {.big_endian = big_endian};

    put_number(&sample, magic, 4);
    put_number(&sample, 2, 2);
    put_number(&sample, 4, 2);
    put_number(&sample, 0, 8);
    put_number(&sample, 65535, 4);
    put_number(&sample, link_type, 4);
    end_record(&sample);
    return sample;
}

static void put_record(struct sample *sample, uint32_t seconds, uint32_t ticks, uint32_t length,
                       uint32_t wire_length)
{
    put_number(sample, seconds, 4);
    put_number(sample, ticks, 4);
    put_number(sample, length, 4);
    put_number(sample, wire_length, 4);
    put_frame(sample, length);
    end_record(sample);
}

static struct sample four_frames(bool big_endian, uint32_t magic)
{
    struct sample sample = header(big_endian, magic, 1);

    put_record(&sample, 1, 2, 61, 61);
    put_record(&sample, 0xffffffff, 999999, 20, 1500);
    put_record(&sample, 0, 0, 0, 0);
    put_record(&sample, 0, 0, 14, 3);
    return sample;
}

static void reads_either_order_and_either_unit(void **state)
{
    (void)state;
    for (int variant = 0; variant < 4; variant++) {
        uint64_t tick = variant & 2 ? 1 : 1000;
        struct sample sample = four_frames(variant & 1, tick == 1 ? NANOSECONDS : MICROSECONDS);
        struct capture *capture = open_sample(&sample);

        expect_frame(capture, 61, 61, 1000000000 + 2 * tick);
        expect_frame(capture, 20, 1500, UINT64_C(0xffffffff) * 1000000000 + 999999 * tick);
        expect_frame(capture, 0, 0, 0);
        expect_frame(capture, 14, 14, 0);
        assert_int_equal(capture_position(capture), sample.size);
        assert_int_equal(capture_size(capture), sample.size);
        expect_end(capture, NULL);
    }
}

static void names_another_link_type(void **state)
{
    struct sample sample = header(false, MICROSECONDS, 105);

    (void)state;
    expect_refusal(file_with(sample.bytes, sample.size), "105 (802.11)");
}

static void takes_ethernet_with_check_sequences(void **state)
{
    struct sample sample = header(false, MICROSECONDS, 0x24000001);

    (void)state;
    expect_end(open_sample(&sample), NULL);
}

static void stops_at_an_impossible_length(void **state)
{
    struct sample sample = four_frames(false, MICROSECONDS);

    (void)state;
    sample.bytes[sample.record_ends[1] + 11] = 0xff;
    struct capture *capture = open_sample(&sample);
    expect_frame(capture, 61, 61, 1000002000);
    expect_end(capture, "damaged, so reading stopped at byte 101");
}

static void survives_any_cut_or_flip(void **state)
{
    (void)state;
    for (int big_endian = 0; big_endian < 2; big_endian++) {
        struct sample sample = four_frames(big_endian, MICROSECONDS);
        check_every_truncation(&sample);
        check_every_flipped_bit(&sample);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_either_order_and_either_unit),
        cmocka_unit_test(names_another_link_type),
        cmocka_unit_test(takes_ethernet_with_check_sequences),
        cmocka_unit_test(stops_at_an_impossible_length),
        cmocka_unit_test(survives_any_cut_or_flip),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
