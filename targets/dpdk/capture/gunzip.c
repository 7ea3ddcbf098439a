#include "targets/dpdk/capture/gunzip.h"

#include <stdlib.h>

#define GZIP_ONLY (16 + MAX_WBITS)

struct gunzip *gunzip_open(const struct window *source)
{
    struct gunzip *gunzip = calloc(1, sizeof *gunzip);

    if (gunzip == NULL || inflateInit2(&gunzip->stream, GZIP_ONLY) != Z_OK) {
        free(gunzip);
        return NULL;
    }
    gunzip->source = *source;
    return gunzip;
}

void gunzip_close(struct gunzip *gunzip)
{
    inflateEnd(&gunzip->stream);
    window_close(&gunzip->source);
    free(gunzip);
}

/* Zeros may follow a member, as they do on a tape. */
static bool find_input(struct gunzip *gunzip)
{
    const uint8_t *next;

    while ((next = window_peek(&gunzip->source, 1)) && !gunzip->inside_member && *next == 0)
        gunzip->source.cursor++;
    return next != NULL;
}

size_t gunzip_read(struct gunzip *gunzip, uint8_t *to, unsigned room)
{
    struct window *source = &gunzip->source;
    z_stream *stream = &gunzip->stream;

    stream->next_out = to;
    stream->avail_out = room;
    while (stream->avail_out == room && gunzip->damage == NULL) {
        /* Without input, zlib may still hold output. */
        if (!find_input(gunzip) && (!gunzip->inside_member || source->error != 0))
            break;
        stream->next_in = source->base + source->cursor;
        stream->avail_in = window_ready(source);

        int status = inflate(stream, Z_NO_FLUSH);
        source->cursor = stream->next_in - source->base;
        gunzip->inside_member = status != Z_STREAM_END;
        if (status == Z_STREAM_END)
            inflateReset(stream);
        else if (status == Z_BUF_ERROR)
            gunzip->damage = "its gzip stream is cut short";
        else if (status != Z_OK)
            gunzip->damage = "its gzip stream is damaged";
    }
    return room - stream->avail_out;
}
