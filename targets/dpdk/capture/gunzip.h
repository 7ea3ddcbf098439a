/* Inflates a gzip file of any number of members, a piece at a time. */
#ifndef WEIR_CAPTURE_GUNZIP_H
#define WEIR_CAPTURE_GUNZIP_H

#include "targets/dpdk/capture/window.h"

#include <zlib.h>

struct gunzip {
    struct window source;
    z_stream stream;
    bool inside_member;
    const char *damage; /* Why the bytes ended early, unless it is the source's `error`. */
};

/* Takes over `source`, unless it returns NULL for lack of memory. */
struct gunzip *gunzip_open(const struct window *source);
void gunzip_close(struct gunzip *gunzip);

/* Returns 0 only at the end. */
size_t gunzip_read(struct gunzip *gunzip, uint8_t *to, unsigned room);

#endif
