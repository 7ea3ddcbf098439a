/* Request and status lines: their parts, and how to tell them from other bytes. */
#ifndef WEIR_HOST_HTTP_START_LINE_H
#define WEIR_HOST_HTTP_START_LINE_H

#include "host_fullmatch/protocols/http/text.h"

enum {
    HTTP_REQUEST,
    HTTP_RESPONSE
};

/* A part that the line lacks is NO_TEXT. */
struct start_line {
    struct bytes protocol;
    struct bytes method, target;
    struct bytes status, reason;
};

/* `line` is without its line end. */
struct start_line start_line_split(unsigned direction, struct bytes line);

/* Whether a line that begins so could still turn out to be a start line. */
bool start_line_is_possible(unsigned direction, struct bytes beginning);

bool start_line_is_plausible(unsigned direction, struct bytes line);

/* Where a start line begins that follows other bytes on its line, or the line's length. */
uint32_t start_line_find(unsigned direction, struct bytes line);

enum detection start_line_detect(const struct opening *opening);

#endif
