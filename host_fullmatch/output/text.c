#include "host_fullmatch/output/text.h"

#include <stdlib.h>

void text_free(struct text *text)
{
    free(text->bytes);
}

bool text_grow(struct text *text, size_t count)
{
    size_t capacity = 2 * (text->length + count) + 1;
    char *bytes = realloc(text->bytes, capacity);
    if (!bytes) {
        text->is_short = true;
        return false;
    }
    text->bytes = bytes;
    text->capacity = capacity;
    return true;
}

void text_append(struct text *text, const struct text *more)
{
    text_add_bytes(text, more->bytes, more->length);
    text->is_short |= more->is_short;
}

void text_add_hex(struct text *text, uint64_t number, unsigned width)
{
    char *room = text_extend(text, width);
    if (room)
        put_digits(room, number, 16, width);
}

void text_add_base64(struct text *text, const uint8_t *bytes, size_t count)
{
    static const char DIGITS[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    char *room = text_extend(text, (count + 2) / 3 * 4);
    for (size_t at = 0; room && at < count; at += 3) {
        size_t left = count - at;
        uint32_t group =
            bytes[at] << 16 | (left > 1 ? bytes[at + 1] << 8 : 0) | (left > 2 ? bytes[at + 2] : 0);
        *room++ = DIGITS[group >> 18];
        *room++ = DIGITS[group >> 12 & 0x3f];
        *room++ = left > 1 ? DIGITS[group >> 6 & 0x3f] : '=';
        *room++ = left > 2 ? DIGITS[group & 0x3f] : '=';
    }
}

static int take_json(const char *bytes, size_t count, void *text)
{
    text_add_bytes(text, bytes, count);
    return 0;
}

void text_add_members(struct text *text, json_t *object)
{
    if (json_object_size(object) > 0) {
        text_add(text, ",");
        /* Unicode has control codes beyond ASCII too, which a terminal would obey. */
        size_t flags = JSON_COMPACT | JSON_EMBED | JSON_ENSURE_ASCII;
        text->is_short |= json_dump_callback(object, take_json, text, flags) != 0;
    }
    json_decref(object);
}
