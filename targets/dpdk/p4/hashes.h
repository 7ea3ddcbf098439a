/* v1model's hash algorithms, over some fields and then perhaps the payload. */
#ifndef WEIR_P4_HASHES_H
#define WEIR_P4_HASHES_H

#include "targets/dpdk/p4/bytes.h"

/*
 * Appends `count` bits to the `filled` in `input`, and returns the sum. Bits after the end of each
 * are zero, and `input` has a byte to spare.
 */
static inline size_t p4_append_bits(uint8_t *input, size_t filled, const uint8_t *bits,
                                    size_t count)
{
    uint8_t *next = input + filled / 8;
    unsigned shift = filled % 8;

    if (shift == 0) {
        memcpy(next, bits, (count + 7) / 8);
        return filled + count;
    }
    for (size_t i = 0; i < (count + 7) / 8; i++) {
        next[i] |= bits[i] >> shift;
        next[i + 1] = (uint8_t)(bits[i] << (8 - shift));
    }
    return filled + count;
}

struct p4_hash_input {
    const uint8_t *fields;
    size_t fields_size;
    const uint8_t *payload;
    size_t payload_size;
};

uint64_t p4_hash_crc16(const struct p4_hash_input *input);
uint64_t p4_hash_crc32(const struct p4_hash_input *input);
uint64_t p4_hash_identity(const struct p4_hash_input *input);
uint64_t p4_hash_xor16(const struct p4_hash_input *input);

/* The ones' complement sum of big-endian words. */
static inline uint16_t p4_sum_16(const uint8_t *bytes, size_t size)
{
    uint64_t sum = 0;
    size_t at = 0;

    for (; at + 4 <= size; at += 4)
        sum += p4_load_32(bytes + at);
    for (; at < size; at++)
        sum += (unsigned)bytes[at] << (at % 2 ? 0 : 8);
    while (sum > UINT16_MAX)
        sum = (sum & UINT16_MAX) + (sum >> 16);
    return (uint16_t)sum;
}

static inline uint64_t p4_hash_csum16(const struct p4_hash_input *input)
{
    uint16_t payload = p4_sum_16(input->payload, input->payload_size);
    uint32_t sum = p4_sum_16(input->fields, input->fields_size);

    sum += input->fields_size % 2 ? __builtin_bswap16(payload) : payload;
    return (uint16_t) ~(sum + (sum >> 16));
}

#endif
