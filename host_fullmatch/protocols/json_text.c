#include "host_fullmatch/protocols/json_text.h"

#include <stdio.h>
#include <stdlib.h>

static json_t *escaped(struct bytes text)
{
    char *ascii = malloc((size_t)text.length * 4 + 1);
    size_t length = 0;

    if (!ascii)
        return NULL;
    for (uint32_t i = 0; i < text.length; i++) {
        if (text.data[i] < 0x80)
            ascii[length++] = (char)text.data[i];
        else
            length += sprintf(ascii + length, "\\x%02x", text.data[i]);
    }
    json_t *string = json_stringn(ascii, length);
    free(ascii);
    return string;
}

json_t *json_text(struct bytes text)
{
    json_t *string = json_stringn(text.length ? (const char *)text.data : "", text.length);

    return string ? string : escaped(text);
}

void json_add_text(json_t *object, const char *name, struct bytes text)
{
    json_object_set_new(object, name, json_text(text));
}
