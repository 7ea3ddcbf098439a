/* An open log. No line is split between two writes, since other processes append to it too. */
#ifndef WEIR_OUTPUT_OUTLET_H
#define WEIR_OUTPUT_OUTLET_H

#include <stdbool.h>
#include <stddef.h>

struct outlet {
    int descriptor;
    bool is_pipe;
    bool is_mid_line; /* A write was cut short. */
};

/* With `is_live` the file keeps its lines, and nothing waits for a pipe. Returns an errno, or 0. */
int outlet_open(struct outlet *outlet, const char *path, bool is_live);

/* Writes some of the lines, and adds to `done` how many bytes. Returns an errno, or 0. */
int outlet_write(struct outlet *outlet, const char *lines, size_t length, size_t *done);

/* Gives up a line of which `written` bytes went out, so that the next one starts afresh. */
void outlet_abandon_line(struct outlet *outlet, size_t written);

#endif
