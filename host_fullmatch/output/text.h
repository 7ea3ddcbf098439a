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

/* With zeros in front, up to `width` digits; at most 20. */
void text_add_padded(struct text *text, uint64_t number, unsigned width);

static inline void text_add_number(struct text *text, uint64_t number)
{
    text_add_padded(text, number, 1);
}

/* The lowest `width` digits. */
void text_add_hex(struct text *text, uint64_t number, unsigned width);

void text_add_base64(struct text *text, const uint8_t *bytes, size_t count);

/* Each member of a JSON object, after a comma. Releases the object. */
void text_add_members(struct text *text, json_t *object);

#endif
