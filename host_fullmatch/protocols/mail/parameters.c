#include "host_fullmatch/protocols/mail/parameters.h"

#include <ctype.h>

#include "host_fullmatch/protocols/words.h"

#define MOST_SECTIONS 64u

static struct bytes take_value(struct bytes *text)
{
    *text = trimmed(*text);
    if (!take_word(text, "\""))
        return trimmed(take_until(text, ';'));

    uint32_t length = 0;
    while (length < text->length && text->data[length] != '"')
        length += text->data[length] == '\\' ? 2 : 1;
    struct bytes value = take_up_to(text, length);
    take_up_to(text, 1);
    return value;
}

/* The word before the next equals sign. */
static struct bytes take_key(struct bytes *text)
{
    struct bytes before = trimmed(take_until(text, '='));
    uint32_t start = before.length;

    while (start > 0 && before.data[start - 1] != ';' && !isspace(before.data[start - 1]))
        start--;
    return bytes_after(before, start);
}

static uint32_t section_number(struct bytes digits)
{
    uint32_t number = 0;

    for (uint32_t i = 0; i < digits.length && isdigit(digits.data[i]) && number < MOST_SECTIONS;
         i++)
        number = 10 * number + (digits.data[i] - '0');
    return number;
}

bool find_parameter(struct session *session, struct bytes header, const char *name,
                    struct growing *out)
{
    struct bytes sections[MOST_SECTIONS] = {0};
    struct bytes whole = {0};

    while (header.length > 0) {
        struct bytes key = take_key(&header);
        struct bytes value = take_value(&header);

        if (!take_word(&key, name))
            continue;
        if (key.length == 0)
            whole = value;
        else if (take_word(&key, "*") && section_number(key) < MOST_SECTIONS)
            sections[section_number(key)] = value;
    }
    if (!whole.data && !sections[0].data)
        return false;

    out->length = 0;
    if (whole.data)
        return growing_append(session, out, whole);
    for (uint32_t i = 0; i < MOST_SECTIONS && sections[i].data; i++)
        growing_append(session, out, sections[i]);
    return true;
}
