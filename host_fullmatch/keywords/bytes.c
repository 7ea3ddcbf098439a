/* byte_test, byte_jump, byte_extract and byte_math. Their arithmetic is modulo 2^64. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "host_fullmatch/keywords/payload.h"

/* 2^64 - 1 in octal, with its leading zero. */
#define MOST_DIGITS 23

struct reading {
    uint64_t value;
    int64_t end;
};

static bool read_digits(const uint8_t *bytes, int64_t size, uint32_t base, struct reading *reading)
{
    char text[MOST_DIGITS + 1];
    char *end;
    memcpy(text, bytes, size);
    text[size] = '\0';
    errno = 0;
    reading->value = strtoull(text, &end, base);
    reading->end += end - text;
    return end != text && errno == 0;
}

static bool read_number(const struct search *search, const struct db_step *step, int64_t cursor,
                        const struct db_number *number, struct reading *reading)
{
    const struct buffer *buffer = &search->buffer;
    int64_t at = (step->relative ? cursor : 0) + as_distance(search_value(search, &number->offset));
    int64_t size = as_length(search_value(search, &number->size));
    if (at < 0 || at + size > buffer->end || size > (number->is_text ? MOST_DIGITS : 8))
        return false;
    *reading = (struct reading){.end = at};
    if (size == 0 && !number->is_text)
        return true;
    if (at < buffer->first)
        return false;

    const uint8_t *bytes = search_bytes(search, at);
    if (number->is_text) {
        /* A size of 0 takes all the digits that there are. */
        if (size == 0)
            size = buffer->end - at < MOST_DIGITS ? buffer->end - at : MOST_DIGITS;
        return read_digits(bytes, size, number->base, reading);
    }
    for (int64_t i = 0; i < size; i++)
        reading->value = reading->value << 8 | bytes[number->little_endian ? size - 1 - i : i];
    reading->end += size;
    return true;
}

static uint64_t masked(const struct db_number *number, uint64_t value)
{
    return (value & number->bitmask) >> number->shift;
}

static uint64_t rounded_up(uint64_t value, uint32_t align)
{
    return value + (align - value % align) % align;
}

static bool compares(uint32_t comparison, uint64_t value, uint64_t operand)
{
    switch (comparison) {
    case DB_COMPARISON_EQUAL:
        return value == operand;
    case DB_COMPARISON_LESS:
        return value < operand;
    case DB_COMPARISON_GREATER:
        return value > operand;
    case DB_COMPARISON_LESS_OR_EQUAL:
        return value <= operand;
    case DB_COMPARISON_GREATER_OR_EQUAL:
        return value >= operand;
    case DB_COMPARISON_AND:
        return value & operand;
    default:
        return value ^ operand;
    }
}

bool run_byte_test(struct search *search, const struct db_step *step, int64_t cursor)
{
    const struct db_byte_test *test = &search->db->byte_test[step->record];
    struct reading reading;
    if (!read_number(search, step, cursor, &test->number, &reading))
        return false;
    bool holds = compares(test->comparison, masked(&test->number, reading.value),
                          search_value(search, &test->operand));
    return holds != step->negated && search_rest(search, step, cursor);
}

bool run_byte_jump(struct search *search, const struct db_step *step, int64_t cursor)
{
    const struct db_byte_jump *jump = &search->db->byte_jump[step->record];
    struct reading reading;
    if (!read_number(search, step, cursor, &jump->number, &reading))
        return false;
    uint64_t length =
        rounded_up(masked(&jump->number, reading.value) * jump->multiplier, jump->align);
    int64_t target = as_distance(length + (uint64_t)jump->post_offset);
    if (jump->origin == DB_JUMP_ORIGIN_AFTER_NUMBER)
        target += reading.end;
    else if (jump->origin == DB_JUMP_ORIGIN_END)
        target += search->buffer.end;
    return target <= search->buffer.end && search_rest(search, step, target < 0 ? 0 : target);
}

bool run_byte_extract(struct search *search, const struct db_step *step, int64_t cursor)
{
    const struct db_byte_extract *extract = &search->db->byte_extract[step->record];
    struct reading reading;
    return read_number(search, step, cursor, &extract->number, &reading) &&
           search_rest_with(search, step, reading.end, extract->slot,
                            rounded_up(reading.value * extract->multiplier, extract->align));
}

static bool calculate(uint32_t arithmetic, uint64_t *value, uint64_t operand)
{
    switch (arithmetic) {
    case DB_ARITHMETIC_ADD:
        *value += operand;
        break;
    case DB_ARITHMETIC_SUBTRACT:
        *value -= operand;
        break;
    case DB_ARITHMETIC_MULTIPLY:
        *value *= operand;
        break;
    case DB_ARITHMETIC_DIVIDE:
        if (operand == 0)
            return false;
        *value /= operand;
        break;
    case DB_ARITHMETIC_SHIFT_LEFT:
        *value = operand < 64 ? *value << operand : 0;
        break;
    default:
        *value = operand < 64 ? *value >> operand : 0;
    }
    return true;
}

bool run_byte_math(struct search *search, const struct db_step *step, int64_t cursor)
{
    const struct db_byte_math *math = &search->db->byte_math[step->record];
    struct reading reading;
    return read_number(search, step, cursor, &math->number, &reading) &&
           calculate(math->arithmetic, &reading.value, search_value(search, &math->operand)) &&
           search_rest_with(search, step, reading.end, math->slot,
                            masked(&math->number, reading.value));
}
