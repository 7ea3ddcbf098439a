/* A window that slides over a mapped file or a pipe, so memory does not grow with the input. */
#ifndef WEIR_CAPTURE_WINDOW_H
#define WEIR_CAPTURE_WINDOW_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The most that one peek may ask for. */
#define WINDOW_LARGEST_PEEK (16u << 20)

struct gunzip;

struct window {
    uint8_t *base; /* The whole file's mapping, or a pipe's buffer. */
    size_t capacity;
    size_t cursor; /* The bytes from `cursor` to `end` are ready. */
    size_t end;
    size_t prefetched;
    size_t released;       /* The mapping's pages below this have been given back. */
    uint64_t discarded;    /* The bytes of a pipe that came before `base`. */
    uint64_t file_size;    /* 0 for a pipe. */
    struct gunzip *gunzip; /* What fills the buffer in place of `descriptor`, or NULL. */
    int descriptor;
    int error; /* The errno of a failed read. */
};

/* Returns 0, or an errno with nothing left to close. */
int window_open(struct window *window, const char *path);
void window_close(struct window *window);

/* From here on the window shows what its input inflates to. Returns 0, or an errno. */
int window_inflate(struct window *window);

/* Tries to make `count` bytes ready, which ends the life of earlier peeks. */
bool window_slide(struct window *window, size_t count);

static inline size_t window_ready(const struct window *window)
{
    return window->end - window->cursor;
}

static inline uint64_t window_position(const struct window *window)
{
    return window->discarded + window->cursor;
}

/* The next `count` bytes, or NULL where the input ends before them. */
static inline const uint8_t *window_peek(struct window *window, size_t count)
{
    if (__builtin_expect(window_ready(window) < count, 0) && !window_slide(window, count))
        return NULL;
    return window->base + window->cursor;
}

/* Prefetches what lies up to some way beyond `offset` from the cursor: the processor's own
 * prefetcher stops at each page boundary. */
static inline void window_foresee(struct window *window, size_t offset)
{
    const size_t distance = 8192, cache_line = 64;
    size_t at = window->prefetched, until = window->cursor + offset + distance;

    for (until = until < window->end ? until : window->end; at < until; at += cache_line)
        __builtin_prefetch(window->base + at);
    window->prefetched = at;
}

/* Moves past bytes that were peeked at. */
static inline void window_consume(struct window *window, size_t count)
{
    window->cursor += count;
    window_foresee(window, 0);
}

#endif
