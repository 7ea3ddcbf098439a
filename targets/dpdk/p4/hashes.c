#include "targets/dpdk/p4/hashes.h"

#include <zlib.h>

/* CRC-16/ARC's polynomial, reflected. */
#define CRC16_POLYNOMIAL 0xa001U

static size_t size_of(const struct p4_hash_input *input)
{
    return input->fields_size + input->payload_size;
}

static uint8_t byte_at(const struct p4_hash_input *input, size_t at)
{
    return at < input->fields_size ? input->fields[at] : input->payload[at - input->fields_size];
}

uint64_t p4_hash_crc16(const struct p4_hash_input *input)
{
    unsigned remainder = 0;

    for (size_t at = 0; at < size_of(input); at++) {
        remainder ^= byte_at(input, at);
        for (int bit = 0; bit < 8; bit++)
            remainder = remainder >> 1 ^ (remainder & 1 ? CRC16_POLYNOMIAL : 0);
    }
    return remainder;
}

uint64_t p4_hash_crc32(const struct p4_hash_input *input)
{
    unsigned long crc = crc32_z(0, input->fields, input->fields_size);

    return input->payload_size ? crc32_z(crc, input->payload, input->payload_size) : crc;
}

uint64_t p4_hash_identity(const struct p4_hash_input *input)
{
    uint64_t value = 0;

    for (size_t at = 0; at < size_of(input) && at < sizeof value; at++)
        value = value << 8 | byte_at(input, at);
    return value;
}

uint64_t p4_hash_xor16(const struct p4_hash_input *input)
{
    unsigned value = 0;

    for (size_t at = 0; at < size_of(input); at++)
        value ^= (unsigned)byte_at(input, at) << (at % 2 ? 0 : 8);
    return value;
}
