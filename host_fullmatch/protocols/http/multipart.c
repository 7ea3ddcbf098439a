#include "host_fullmatch/protocols/http/multipart.h"

#include <rte_common.h>

#include "host_fullmatch/protocols/http/headers.h"

bool multipart_begin(struct session *session, struct multipart *multipart, struct bytes boundary)
{
    return growing_append(session, &multipart->delimiter, TEXT("\n--")) &&
           growing_append(session, &multipart->delimiter, boundary);
}

/* Finds `wanted` and moves past it, or goes as far as it cannot have begun. */
static bool search(struct multipart *multipart, struct bytes body, struct bytes wanted)
{
    uint32_t at = multipart->searched + find_text(bytes_after(body, multipart->searched), wanted);

    if (at < body.length) {
        multipart->searched = at + wanted.length;
        return true;
    }
    at = RTE_MAX(multipart->searched, body.length - RTE_MIN(body.length, wanted.length - 1));
    while (at < body.length && memcmp(body.data + at, wanted.data, body.length - at) != 0)
        at++;
    multipart->searched = at;
    return false;
}

static void read_header(struct multipart *multipart, struct bytes body, struct bytes line)
{
    struct bytes label = TEXT("content-disposition:");

    if (!starts_caseless(line, label))
        return;
    struct bytes name = header_parameter(bytes_after(line, label.length), TEXT("filename="));
    if (name.data) {
        multipart->is_file = true;
        multipart->name = (struct stretch){name.data - body.data, name.length};
    }
}

/* Returns whether the blank line has come. What is left of the delimiter's line is no header. */
static bool read_headers(struct multipart *multipart, struct bytes body)
{
    while (search(multipart, body, TEXT("\n"))) {
        uint32_t start = multipart->line_start;
        struct bytes line =
            trim_end(bytes_after(text_first(body, multipart->searched), start), is_line_end);

        multipart->line_start = multipart->searched;
        if (line.length == 0 && body.data[start - 1] == '\n')
            return true;
        read_header(multipart, body, line);
    }
    return false;
}

/* Returns whether the part has ended. */
static bool read_content(struct multipart *multipart, struct bytes body, bool is_whole)
{
    struct bytes delimiter = growing_bytes(&multipart->delimiter);
    bool has_ended = search(multipart, body, delimiter);
    uint32_t start = multipart->content.start;
    uint32_t end = multipart->searched - (has_ended ? delimiter.length : 0);

    if (is_whole && !has_ended)
        end = body.length;
    else if (end > start && body.data[end - 1] == '\r')
        end--;
    multipart->content.length = RTE_MAX(start, end) - start;
    return has_ended;
}

enum multipart_event multipart_next(struct multipart *multipart, struct bytes body, bool is_whole)
{
    for (;;) {
        switch (multipart->place) {
        case BEFORE_PARTS:
            if (!search(multipart, body, bytes_after(growing_bytes(&multipart->delimiter), 1)))
                return MULTIPART_WAITING;
            multipart->is_file = false;
            multipart->content = (struct stretch){0};
            multipart->line_start = multipart->searched;
            multipart->place = IN_PART_HEADERS;
            break;
        case IN_PART_HEADERS:
            if (!read_headers(multipart, body))
                return MULTIPART_WAITING;
            /* The blank line's LF may begin the next delimiter. */
            multipart->content.start = multipart->searched--;
            multipart->place = IN_PART;
            if (multipart->is_file)
                return MULTIPART_FILE_BEGAN;
            break;
        case IN_PART:
            if (!read_content(multipart, body, is_whole))
                return MULTIPART_WAITING;
            multipart->searched -= multipart->delimiter.length;
            multipart->place = BEFORE_PARTS;
            if (multipart->is_file)
                return MULTIPART_FILE_ENDED;
            break;
        }
    }
}
