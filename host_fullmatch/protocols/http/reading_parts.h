/* What the files of the reader share. Each `read_` function takes bytes for one `enum place`. */
#ifndef WEIR_HOST_HTTP_READING_PARTS_H
#define WEIR_HOST_HTTP_READING_PARTS_H

#include "host_fullmatch/protocols/http/reading.h"

/* ---- reading_steps.c ---- */

struct message *reading_message(const struct reading *reading);
void reading_inspect(struct reading *reading, uint32_t stage);
void reading_stop(struct reading *reading);
struct bytes reading_take(struct reading *reading, uint64_t count);
struct bytes reading_take_line(struct reading *reading);

/* Adds a piece to the pending line, and returns that line so far. */
struct bytes reading_extend_line(struct reading *reading, struct bytes piece);

/* The current line so far. It is copied only if it is, or was, unfinished. */
struct bytes reading_line(struct reading *reading);

void reading_add_to_body(struct reading *reading, struct bytes bytes);

/* They are seldom needed after a message, and the next can use their memory while it is cached. */
void reading_forget_built(struct reading *reading);

void reading_finish_body(struct reading *reading);
void reading_finish_message(struct reading *reading);
bool ends_line(struct bytes bytes);

/* ---- reading_head.c ---- */

void inspect_headers(struct reading *reading);
void finish_head(struct reading *reading);
void finish_trailers(struct reading *reading);
void read_header_line(struct reading *reading);

/* ---- reading_between.c ---- */

/* A request line without a protocol may be all there is, which only the answer shows. */
void finish_simple_request(struct reading *reading);

void use_line_between_messages(struct reading *reading, struct bytes line);
void read_between_messages(struct reading *reading);
void read_stray_line(struct reading *reading);

/* What precedes the next response is likely the body of one whose head was lost. */
void use_line_adrift(struct reading *reading, struct bytes line);

void read_adrift(struct reading *reading);

/* ---- reading_body.c ---- */

void count_down(struct reading *reading, uint64_t count);
void read_counted(struct reading *reading);
void read_chunk_size(struct reading *reading);
void read_after_chunk(struct reading *reading);
void skip_unwanted_body(struct reading *reading);

#endif
