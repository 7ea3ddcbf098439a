/* Where mail readers could disagree about the structure, both readings are followed: the open file
 * takes every line until its part surely ends, while headers that could begin another are read. */
#include "host_fullmatch/protocols/mail/mime.h"

#include <ctype.h>
#include <string.h>

#include "host_fullmatch/protocols/mail/parameters.h"

#define LONGEST_HEADER 65536u

static bool contains_word(struct bytes text, const char *word)
{
    for (; text.length > 0; text = bytes_after(text, 1)) {
        if (begins_with_word(text, word))
            return true;
    }
    return false;
}

static enum transfer_encoding encoding_named(struct bytes value)
{
    if (contains_word(value, "base64"))
        return ENCODING_BASE64;
    return contains_word(value, "quoted-printable") ? ENCODING_QUOTED_PRINTABLE : ENCODING_NONE;
}

static void add_addresses(struct session *session, struct summary *summary,
                          enum summary_field field, struct bytes list)
{
    while (list.length > 0) {
        uint32_t length = 0;

        for (bool is_quoted = false;
             length < list.length && (is_quoted || list.data[length] != ','); length++)
            is_quoted ^= list.data[length] == '"';
        summary_add(session, summary, field, trimmed(take_up_to(&list, length)));
        take_up_to(&list, 1);
    }
}

static void read_content_type(struct session *session, struct mime *mime, struct bytes value)
{
    struct mime_part *part = &mime->part;

    part->is_message |= begins_with_word(value, "message/");
    if (!part->has_boundary)
        part->has_boundary = find_parameter(session, value, "boundary", &mime->boundary);
    if (!part->has_name && !part->has_file_name)
        part->has_name = find_parameter(session, value, "name", &mime->name);
}

static void finish_header(struct session *session, struct mime *mime, struct summary *summary)
{
    struct mime_part *part = &mime->part;
    struct bytes value = growing_bytes(&mime->header);
    struct bytes name = trimmed(take_until(&value, ':'));

    value = trimmed(value);
    mime->header.length = 0;
    if (is_word(name, "content-type"))
        read_content_type(session, mime, value);
    else if (is_word(name, "content-disposition") && !part->has_file_name)
        part->has_file_name = find_parameter(session, value, "filename", &mime->name);
    else if (is_word(name, "content-transfer-encoding") && part->encoding == ENCODING_UNSTATED)
        part->encoding = encoding_named(value);
    else if (mime->is_past_first_headers)
        return;
    else if (is_word(name, "from"))
        summary_add(session, summary, SUMMARY_FROM, value);
    else if (is_word(name, "to") || is_word(name, "cc"))
        add_addresses(session, summary, is_word(name, "to") ? SUMMARY_TO : SUMMARY_CC, value);
}

static void begin_part(struct mime *mime)
{
    mime->part = (struct mime_part){0};
    mime->header.length = 0;
    mime->is_in_body = false;
}

static void push_boundary(struct session *session, struct mime *mime)
{
    if (mime->depth == MOST_BOUNDARIES) {
        session_note_limit(session);
        mime->depth--;
    }
    growing_free(session, &mime->boundaries[mime->depth]);
    mime->boundaries[mime->depth++] = mime->boundary;
    mime->boundary = (struct growing){0};
}

static void finish_headers(struct session *session, struct mime *mime, struct summary *summary)
{
    finish_header(session, mime, summary);
    mime->is_in_body = mime->is_past_first_headers = true;
    if (mime->part.has_name || mime->part.has_file_name) {
        attachment_open(session, &mime->attachment, growing_bytes(&mime->name),
                        mime->part.encoding);
        summary_add(session, summary, SUMMARY_ATTACHMENT, growing_bytes(&mime->name));
        mime->attachment_depth = mime->depth;
    }
    if (mime->part.has_boundary && mime->boundary.length > 0)
        push_boundary(session, mime);
    if (mime->part.is_message)
        begin_part(mime);
}

static bool begins_header(struct bytes text)
{
    uint32_t length = 0;

    while (length < text.length && isgraph(text.data[length]) && text.data[length] != ':')
        length++;
    return length > 0 && begins_with_word(trimmed(bytes_after(text, length)), ":");
}

static void read_header_line(struct session *session, struct mime *mime, struct summary *summary,
                             struct line line)
{
    if (line.is_start && begins_header(line.text)) {
        finish_header(session, mime, summary);
        mime->part.has_headers = true;
    } else if (line.is_start && (line.text.length == 0 || !mime->part.has_headers)) {
        finish_headers(session, mime, summary);
        return;
    }
    if (mime->header.length < LONGEST_HEADER) {
        growing_append(session, &mime->header, line.text);
        if (mime->header.length >= LONGEST_HEADER)
            session_note_limit(session);
    }
}

/* The depth of the boundary that the text begins with, or 0. One that is all of the text goes
 * before the others, and otherwise the innermost. */
static uint32_t find_boundary(const struct mime *mime, struct bytes text, bool *is_last,
                              bool *is_exact)
{
    uint32_t found = 0;

    for (uint32_t depth = mime->depth; depth > 0 && !*is_exact; depth--) {
        struct bytes boundary = growing_bytes(&mime->boundaries[depth - 1]);

        if (text.length < boundary.length || memcmp(text.data, boundary.data, boundary.length) != 0)
            continue;
        struct bytes rest = bytes_after(text, boundary.length);
        bool has_dashes = take_word(&rest, "--");
        *is_exact = trimmed(rest).length == 0;
        *is_last = has_dashes && *is_exact;
        if (*is_exact || !found)
            found = depth;
    }
    return found;
}

void mime_line(struct session *session, struct mime *mime, struct summary *summary,
               struct line line)
{
    struct bytes text = line.text;
    bool is_last = false;
    bool is_exact = false;
    uint32_t depth = line.is_start && take_word(&text, "--")
                         ? find_boundary(mime, text, &is_last, &is_exact)
                         : 0;

    if (is_exact && depth <= mime->attachment_depth)
        attachment_close(session, &mime->attachment);
    attachment_line(session, &mime->attachment, line);

    if (is_exact || (depth > 0 && mime->is_in_body)) {
        begin_part(mime);
        mime->is_in_body = is_last;
        if (is_exact)
            mime->depth = depth - is_last;
    } else if (!mime->is_in_body) {
        read_header_line(session, mime, summary, line);
    }
}

void mime_free(struct session *session, struct mime *mime)
{
    attachment_free(session, &mime->attachment);
    for (uint32_t i = 0; i < MOST_BOUNDARIES; i++)
        growing_free(session, &mime->boundaries[i]);
    growing_free(session, &mime->header);
    growing_free(session, &mime->name);
    growing_free(session, &mime->boundary);
    *mime = (struct mime){0};
}
