/* base64_decode. The decoding ends before the first byte that is not of the alphabet. */
#include <rte_common.h>
#include <stdlib.h>

#include "host_fullmatch/keywords/payload.h"

#define BYTES_FOR_A_STEP 8

/* -1 for what is no digit. */
static int digit_value(uint8_t byte)
{
    if (byte >= 'A' && byte <= 'Z')
        return byte - 'A';
    if (byte >= 'a' && byte <= 'z')
        return byte - 'a' + 26;
    if (byte >= '0' && byte <= '9')
        return byte - '0' + 52;
    return byte == '+' ? 62 : byte == '/' ? 63 : -1;
}

static int64_t count_digits(const uint8_t *text, int64_t most)
{
    int64_t count = 0;
    while (count < most && (digit_value(text[count]) >= 0 || text[count] == '='))
        count++;
    return count;
}

/* As in Suricata, padding shortens its own group of four and does not end the text. */
static int64_t decode(const uint8_t *text, int64_t digits, bool ends_in_junk, uint8_t *out)
{
    int64_t length = 0;
    for (int64_t at = 0; at < digits; at += 4) {
        int64_t present = RTE_MIN(digits - at, 4);
        int64_t padding = 0;
        uint32_t bits = 0;
        for (int64_t i = 0; i < present; i++) {
            if (text[at + i] == '=')
                padding++;
            else
                bits |= (uint32_t)digit_value(text[at + i]) << (18 - 6 * i);
        }
        int64_t size = present == 4 ? 3 - padding : RTE_MAX(present - 1, (int64_t)ends_in_junk);
        for (int64_t i = 0; i < size; i++)
            out[length++] = bits >> (16 - 8 * i);
    }
    return length;
}

bool run_base64_decode(struct search *search, const struct db_step *step, int64_t cursor)
{
    const struct db_base64_decode *test = &search->db->base64_decode[step->record];
    int64_t from = (step->relative ? cursor : 0) + test->offset;
    if (from < search->buffer.first || from >= search->buffer.end)
        return false;
    const uint8_t *text = search_bytes(search, from);
    int64_t size = RTE_MIN(search->buffer.end - from, (int64_t)test->size);
    int64_t digits = count_digits(text, size);
    search->budget -= digits / BYTES_FOR_A_STEP;

    uint8_t *decoded = malloc(digits + 1);
    if (!decoded) {
        search->budget = -1;
        return false;
    }
    int64_t length = decode(text, digits, digits < size, decoded);
    bool matched = length > 0 && search_rest_in(search, step, decoded, length);
    free(decoded);
    return matched;
}
