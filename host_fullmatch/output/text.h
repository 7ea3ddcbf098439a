/* A growing piece of text, which remembers that memory ran out so that its writers need not ask. */
#ifndef WEIR_OUTPUT_TEXT_H
#define WEIR_OUTPUT_TEXT_H

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

/* Begins zeroed. */
struct text {
    char *bytes;
    size_t length;
    size_t capacity;
    bool is_short; /* Something was left out. */
};

void text_free(struct text *text);

bool text_grow(struct text *text, size_t count);

/* Lengthens the text by `count` bytes for the caller to fill. NULL when memory is out. */
static inline char *text_extend(struct text *text, size_t count)
{
    if (count >= text->capacity - text->length && !text_grow(text, count))
        return NULL;
    text->length += count;
    return text->bytes + text->length - count;
}

static inline void text_add_bytes(struct text *text, const void *bytes, size_t count)
{
    char *room = count ? text_extend(text, count) : NULL;
    if (room)
        memcpy(room, bytes, count);
}

static inline void text_add(struct text *text, const char *string)
{
    text_add_bytes(text, string, strlen(string));
}

void text_append(struct text *text, const struct text *more);

static inline unsigned count_digits(uint64_t number)
{
    unsigned count = 1;
    for (; number >= 1000; number /= 1000)
        count += 3;
    return count + (number >= 10) + (number >= 100);
}

/* Writes the lowest `width` digits, and returns their end. */
static inline char *put_digits(char *at, uint64_t number, unsigned base, unsigned width)
{
    for (unsigned i = width; i > 0; number /= base)
        at[--i] = "0123456789abcdef"[number % base];
    return at + width;
}

/* With zeros in front, up to `width` digits. */
static inline void text_add_padded(struct text *text, uint64_t number, unsigned width)
{
    unsigned count = count_digits(number);
    count = count > width ? count : width;
    char *room = text_extend(text, count);
    if (room)
        put_digits(room, number, 10, count);
}

static inline void text_add_number(struct text *text, uint64_t number)
{
    text_add_padded(text, number, 1);
}

/* The lowest `width` digits. */
void text_add_hex(struct text *text, uint64_t number, unsigned width);

void text_add_base64(struct text *text, const uint8_t *bytes, size_t count);

/* After a comma. */
void text_add_member(struct text *text, const char *key, const char *string);

/* Each member of a JSON object, after a comma. Releases the object. */
void text_add_members(struct text *text, json_t *object);

#endif
