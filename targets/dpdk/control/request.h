/* The control protocol, which control_plane/control_socket.py describes. */
#ifndef WEIR_DPDK_CONTROL_REQUEST_H
#define WEIR_DPDK_CONTROL_REQUEST_H

#include <jansson.h>
#include <stdint.h>

#include "targets/dpdk/region.h"

struct request {
    json_t *fields;
    struct region data; /* A command may take it over. */

    json_t *reply;
    uint8_t *answer; /* Freed with the request. */
    size_t answer_size;
    bool is_pending; /* Nothing to say yet: the command is run again, up to `wait` seconds. */
};

struct command {
    const char *name;
    /* Returns false by way of request_refuse. */
    bool (*run)(void *subject, struct request *request);
};

/* Each list ends with a zeroed element. */
struct service {
    const struct command *commands;
    void *subject;
};

/* False at the end of the input, or if it holds no request. Release it either way. */
bool request_read(struct request *request, int descriptor);
bool request_run(struct request *request, const struct service *services);
bool request_reply(const struct request *request, int descriptor);
void request_release(struct request *request);

bool request_refuse(struct request *request, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
bool request_number(struct request *request, const char *name, uint64_t most, uint64_t *number);

/* Runs a file of requests. False after saying why. */
bool requests_run_file(const char *path, const struct service *services);

#endif
