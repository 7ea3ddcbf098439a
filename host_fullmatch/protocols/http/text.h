/* Small operations on the bytes of a message. Case and space are ASCII's, whatever the locale. */
#ifndef WEIR_HOST_HTTP_TEXT_H
#define WEIR_HOST_HTTP_TEXT_H

#include <string.h>

#include "host_fullmatch/protocols/growing.h"

#define CONSTANT_TEXT(literal)                          \
    {                                                   \
        (const uint8_t *)(literal), sizeof(literal) - 1 \
    }
#define TEXT(literal) ((struct bytes)CONSTANT_TEXT(literal))

/* What is missing, as opposed to empty. */
#define NO_TEXT ((struct bytes){NULL, 0})

static inline bool is_blank(uint8_t byte)
{
    return byte == ' ' || byte == '\t';
}

static inline bool is_space(uint8_t byte)
{
    return byte == ' ' || (byte >= '\t' && byte <= '\r');
}

static inline bool is_line_end(uint8_t byte)
{
    return byte == '\r' || byte == '\n';
}

static inline bool is_digit(uint8_t byte)
{
    return byte >= '0' && byte <= '9';
}

static inline uint8_t lower_case(uint8_t byte)
{
    return byte >= 'A' && byte <= 'Z' ? byte + ('a' - 'A') : byte;
}

/* 16 for a byte that is no hexadecimal digit. */
static inline unsigned digit_value(uint8_t byte)
{
    uint8_t letter = lower_case(byte);

    if (is_digit(byte))
        return byte - '0';
    return letter >= 'a' && letter <= 'f' ? letter - 'a' + 10 : 16;
}

static inline struct bytes text_first(struct bytes text, uint32_t count)
{
    return (struct bytes){text.data, count < text.length ? count : text.length};
}

static inline struct bytes trim_start(struct bytes text, bool (*is_trimmed)(uint8_t))
{
    while (text.length > 0 && is_trimmed(text.data[0]))
        text = bytes_after(text, 1);
    return text;
}

static inline struct bytes trim_end(struct bytes text, bool (*is_trimmed)(uint8_t))
{
    while (text.length > 0 && is_trimmed(text.data[text.length - 1]))
        text.length--;
    return text;
}

static inline struct bytes trim(struct bytes text, bool (*is_trimmed)(uint8_t))
{
    return trim_end(trim_start(text, is_trimmed), is_trimmed);
}

/* The three that search give the text's length when they find nothing. */
static inline uint32_t find_byte(struct bytes text, uint8_t byte)
{
    const uint8_t *found = text.length ? memchr(text.data, byte, text.length) : NULL;

    return found ? (uint32_t)(found - text.data) : text.length;
}

static inline uint32_t find_kind(struct bytes text, bool (*is_wanted)(uint8_t))
{
    uint32_t at = 0;

    while (at < text.length && !is_wanted(text.data[at]))
        at++;
    return at;
}

static inline uint32_t find_text(struct bytes text, struct bytes wanted)
{
    const uint8_t *found =
        text.length ? memmem(text.data, text.length, wanted.data, wanted.length) : NULL;

    return found ? (uint32_t)(found - text.data) : text.length;
}

static inline bool same_caseless(struct bytes one, struct bytes other)
{
    if (one.length != other.length)
        return false;
    for (uint32_t i = 0; i < one.length; i++)
        if (lower_case(one.data[i]) != lower_case(other.data[i]))
            return false;
    return true;
}

static inline bool starts_caseless(struct bytes text, struct bytes start)
{
    return same_caseless(text_first(text, start.length), start);
}

static inline bool contains_caseless(struct bytes text, struct bytes wanted)
{
    for (; text.length >= wanted.length; text = bytes_after(text, 1))
        if (starts_caseless(text, wanted))
            return true;
    return false;
}

/* Reads the digits that the text starts with. False if there are none, or far too many. */
static inline bool read_number(struct bytes text, unsigned base, uint64_t *number)
{
    uint32_t at = 0;

    for (*number = 0; at < text.length && digit_value(text.data[at]) < base; at++) {
        if (*number >> 58)
            return false;
        *number = *number * base + digit_value(text.data[at]);
    }
    return at > 0;
}

/* Appends to room that was reserved. */
static inline void put_text(struct growing *out, struct bytes text)
{
    if (text.length > 0)
        memcpy(out->data + out->length, text.data, text.length);
    out->length += text.length;
}

#endif
