/* Decodes the files of a message, one at a time, and has the rules look at them. Begins zeroed. */
#ifndef WEIR_HOST_MAIL_ATTACHMENT_H
#define WEIR_HOST_MAIL_ATTACHMENT_H

#include "host_fullmatch/protocols/words.h"

enum transfer_encoding {
    ENCODING_UNSTATED,
    ENCODING_NONE,
    ENCODING_BASE64,
    ENCODING_QUOTED_PRINTABLE,
};

struct attachment {
    struct transaction transaction; /* The message's. */
    struct growing name;
    struct growing data;
    uint32_t bytes_before; /* Of a long file, those no longer in `data`. */
    bool is_open;
    bool has_news;

    enum transfer_encoding encoding;
    uint8_t owed_ending; /* The length of a line's end, which is content only if a line follows. */
    uint8_t held_count;  /* Bits of base64, or the bytes of an unfinished `=XX`. */
    uint32_t held;
};

/* Closes the one before it. */
void attachment_open(struct session *session, struct attachment *attachment, struct bytes name,
                     enum transfer_encoding encoding);

/* These do nothing unless one is open. */
void attachment_line(struct session *session, struct attachment *attachment, struct line line);
void attachment_show_news(struct session *session, struct attachment *attachment);
void attachment_close(struct session *session, struct attachment *attachment);

bool attachment_buffer(struct transaction *transaction, unsigned direction, uint32_t which,
                       uint32_t index, struct bytes *out);

void attachment_free(struct session *session, struct attachment *attachment);

#endif
