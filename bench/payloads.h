/* What the scan benchmark scans, and for what. */
#ifndef WEIR_BENCH_PAYLOADS_H
#define WEIR_BENCH_PAYLOADS_H

#include <stddef.h>
#include <stdint.h>

struct literals {
    uint32_t count;
    const char **texts;
    size_t *lengths;
};

/* Payloads lie end to end in `bytes`. */
struct payloads {
    uint8_t *bytes;
    size_t size;
    uint32_t *lengths;
    size_t count;
};

_Noreturn void fail(const char *message);
void *allocate(size_t count, size_t size);

/* Each literal in the data is a length byte and that many bytes. */
struct literals split_literals(const uint8_t *data, size_t size);

/* The first TCP payloads of a capture. */
struct payloads real_payloads(const char *path);
struct payloads random_payloads(void);

/* Literals drawn at random, each without its last byte. */
struct payloads near_miss_payloads(const struct literals *literals);

void free_payloads(struct payloads *payloads);

#endif
