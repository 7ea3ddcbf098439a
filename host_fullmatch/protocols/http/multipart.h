/* Finds the files in a multipart/form-data body while it grows. */
#ifndef WEIR_HOST_HTTP_MULTIPART_H
#define WEIR_HOST_HTTP_MULTIPART_H

#include "host_fullmatch/protocols/http/text.h"

/* Offsets, since the body moves as it grows. */
struct stretch {
    uint32_t start, length;
};

enum multipart_place {
    BEFORE_PARTS,
    IN_PART_HEADERS,
    IN_PART
};

struct multipart {
    struct growing delimiter; /* LF, two dashes and the boundary. Empty for any other body. */
    enum multipart_place place;
    uint32_t line_start;
    uint32_t searched;
    bool is_file;
    struct stretch name, content;
};

enum multipart_event {
    MULTIPART_WAITING,
    MULTIPART_FILE_BEGAN,
    MULTIPART_FILE_ENDED
};

bool multipart_begin(struct session *session, struct multipart *multipart, struct bytes boundary);

/* Reads on to the next event. `is_whole` says that the body will not grow. */
enum multipart_event multipart_next(struct multipart *multipart, struct bytes body, bool is_whole);

static inline bool multipart_has_file(const struct multipart *multipart)
{
    return multipart->is_file && multipart->content.start > 0;
}

#endif
