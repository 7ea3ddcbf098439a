#include "host_fullmatch/protocols/words.h"

#include <ctype.h>
#include <string.h>

#define FIRST_UNPRIVILEGED_PORT 1024

static uint32_t common_length(struct bytes text, const char *word)
{
    uint32_t length = 0;

    while (length < text.length && word[length] && tolower(text.data[length]) == word[length])
        length++;
    return length;
}

bool begins_with_word(struct bytes text, const char *word)
{
    return word[common_length(text, word)] == '\0';
}

bool is_word(struct bytes text, const char *word)
{
    return text.length == strlen(word) && begins_with_word(text, word);
}

bool take_word(struct bytes *text, const char *word)
{
    if (!begins_with_word(*text, word))
        return false;
    *text = bytes_after(*text, strlen(word));
    return true;
}

struct bytes take_until(struct bytes *text, uint8_t separator)
{
    if (text->length == 0)
        return *text;

    const uint8_t *end = memchr(text->data, separator, text->length);
    struct bytes taken = take_up_to(text, end ? (uint32_t)(end - text->data) : text->length);
    take_up_to(text, 1);
    return taken;
}

struct bytes trimmed(struct bytes text)
{
    while (text.length > 0 && isspace(text.data[0]))
        text = bytes_after(text, 1);
    while (text.length > 0 && isspace(text.data[text.length - 1]))
        text.length--;
    return text;
}

enum detection detect_words(const struct opening *opening, const char *const *words)
{
    enum detection best = DETECTED_NOT;

    for (; *words && !opening->is_datagram; words++) {
        uint32_t length = common_length(opening->bytes, *words);

        if ((*words)[length] == '\0')
            return DETECTED;
        if (length == opening->bytes.length)
            best = DETECTED_MAYBE;
    }
    return best;
}

enum detection detect_commands(const struct opening *opening, const char *const *commands)
{
    enum detection answer = detect_words(opening, commands);

    if (opening->direction == 0)
        return answer;
    /* The roles are in doubt only where the ports suggest a flow that was picked up midstream. */
    if (opening->client_port >= FIRST_UNPRIVILEGED_PORT)
        return DETECTED_NOT;
    return answer == DETECTED ? DETECTED_REVERSED : answer;
}

static struct line split_line(struct lines *lines, struct bytes text)
{
    uint32_t length = text.length;
    bool is_start = !lines->is_in_line;

    lines->is_in_line = text.data[length - 1] != '\n';
    if (!lines->is_in_line)
        length -= length >= 2 && text.data[length - 2] == '\r' ? 2 : 1;
    return (struct line){{text.data, length}, bytes_after(text, length), is_start};
}

bool lines_next(struct session *session, struct lines *lines, struct bytes *input,
                struct line *line)
{
    struct bytes text;

    if (input->length == 0 || !gather_line(session, &lines->held, input, LONGEST_LINE, &text))
        return false;
    *line = split_line(lines, text);
    return true;
}

bool lines_rest(struct lines *lines, struct line *line)
{
    if (lines->held.length == 0)
        return false;
    *line = split_line(lines, growing_bytes(&lines->held));
    lines->held.length = 0;
    return true;
}

unsigned reply_code(struct line line)
{
    const uint8_t *text = line.text.data;

    if (!line.is_start || line.text.length < 3 || (line.text.length > 3 && text[3] == '-') ||
        !isdigit(text[0]) || !isdigit(text[1]) || !isdigit(text[2]))
        return 0;
    return 100 * (text[0] - '0') + 10 * (text[1] - '0') + (text[2] - '0');
}
