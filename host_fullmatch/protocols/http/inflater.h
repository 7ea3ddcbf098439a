/* Undoes one layer of gzip or deflate. The first bytes tell which, whatever the header says. */
#ifndef WEIR_HOST_HTTP_INFLATER_H
#define WEIR_HOST_HTTP_INFLATER_H

#include "host_fullmatch/protocols/http/text.h"

struct inflater;

enum inflation {
    INFLATION_GOING,
    INFLATION_OVER,     /* Nothing more can be decoded. */
    INFLATION_MISTAKEN, /* The input was not compressed: see `inflater_input`. */
};

/* NULL when memory is out. */
struct inflater *inflater_create(struct session *session);

/* Takes bytes from `input` and appends to `out`, until one is used up or the other is full. */
enum inflation inflater_run(struct inflater *inflater, struct bytes *input, struct growing *out);

/* Whether the input, which has ended, was not compressed after all. */
bool inflater_was_mistaken(const struct inflater *inflater);

/* After a mistake, all the input that was taken. */
struct bytes inflater_input(const struct inflater *inflater);

void inflater_free(struct inflater *inflater);

#endif
