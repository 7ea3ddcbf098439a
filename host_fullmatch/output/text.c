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

static void add_by_library(struct text *text, const json_t *value)
{
    /* Unicode has control codes beyond ASCII too, which a terminal would obey. */
    size_t flags = JSON_COMPACT | JSON_ENCODE_ANY | JSON_ENSURE_ASCII;
    text->is_short |= json_dump_callback(value, take_json, text, flags) != 0;
}

/* False, with nothing added, if a character needs an escape. */
static bool add_plain_string(struct text *text, const char *string, size_t length)
{
    bool is_plain = true;
    for (size_t i = 0; i < length; i++)
        is_plain &=
            (string[i] >= ' ') & (string[i] <= '~') & (string[i] != '"') & (string[i] != '\\');
    if (!is_plain)
        return false;
    text_add(text, "\"");
    text_add_bytes(text, string, length);
    text_add(text, "\"");
    return true;
}

static void add_value(struct text *text, json_t *value);

/* `before` goes before the first. */
static void add_members(struct text *text, json_t *object, char before)
{
    const char *key;
    size_t length;
    json_t *value;
    json_object_keylen_foreach (object, key, length, value) {
        text_add_bytes(text, &before, 1);
        before = ',';
        if (!add_plain_string(text, key, length)) {
            json_t *string = json_stringn(key, length);
            add_by_library(text, string);
            json_decref(string);
        }
        text_add(text, ":");
        add_value(text, value);
    }
}

/* The library looks for cycles, which takes longer than the rest of an alert. So it gets only the
 * rare values. */
static void add_value(struct text *text, json_t *value)
{
    if (json_is_object(value) && json_object_size(value) > 0) {
        add_members(text, value, '{');
        text_add(text, "}");
    } else if (json_is_integer(value) && json_integer_value(value) >= 0) {
        text_add_number(text, json_integer_value(value));
    } else if (!json_is_string(value) ||
               !add_plain_string(text, json_string_value(value), json_string_length(value))) {
        add_by_library(text, value);
    }
}

void text_add_members(struct text *text, json_t *object)
{
    add_members(text, object, ',');
    json_decref(object);
}

void text_add_member(struct text *text, const char *key, const char *string)
{
    size_t before = text->length;
    text_add(text, ",\"");
    text_add(text, key);
    text_add(text, "\":");
    if (!add_plain_string(text, string, strlen(string))) {
        text->length = before;
        text_add_members(text, json_pack("{ss}", key, string));
    }
}
