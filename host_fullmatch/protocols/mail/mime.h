/* Finds the named parts of a message, which are its files. Begins zeroed. */
#ifndef WEIR_HOST_MAIL_MIME_H
#define WEIR_HOST_MAIL_MIME_H

#include "host_fullmatch/protocols/mail/attachment.h"
#include "host_fullmatch/protocols/mail/summary.h"

#define MOST_BOUNDARIES 32u

/* What the headers of the present part have said. */
struct mime_part {
    enum transfer_encoding encoding;
    bool has_headers;
    bool has_name;
    bool has_file_name; /* From Content-Disposition, which goes before Content-Type. */
    bool has_boundary;
    bool is_message;
};

struct mime {
    struct attachment attachment;
    uint32_t attachment_depth;

    struct growing boundaries[MOST_BOUNDARIES]; /* Outermost first. */
    uint32_t depth;

    bool is_in_body;
    bool is_past_first_headers;
    struct mime_part part;
    struct growing header; /* The latest one, unfolded. */
    struct growing name;
    struct growing boundary;
};

void mime_line(struct session *session, struct mime *mime, struct summary *summary,
               struct line line);

/* Whether it is past the headers of a message that can hold no file. */
static inline bool mime_is_plain(const struct mime *mime)
{
    return mime->is_in_body && mime->depth == 0 && !mime->attachment.is_open;
}

/* Leaves it zeroed. */
void mime_free(struct session *session, struct mime *mime);

#endif
