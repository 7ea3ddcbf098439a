#include "bench/payloads.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "targets/dpdk/capture/capture.h"

/* Far more than the caches hold. */
#define MOST_BYTES ((size_t)64 << 20)
#define MOST_PAYLOADS ((size_t)1 << 20)
#define FULL_SEGMENT 1460

void fail(const char *message)
{
    (void)fprintf(stderr, "%s\n", message);
    exit(EXIT_FAILURE);
}

void *allocate(size_t count, size_t size)
{
    void *memory = calloc(count + 1, size);

    if (!memory)
        fail("out of memory");
    return memory;
}

struct literals split_literals(const uint8_t *data, size_t size)
{
    struct literals literals = {0, allocate(size, sizeof(char *)), allocate(size, sizeof(size_t))};

    for (size_t at = 0; at < size; at += 1 + data[at]) {
        literals.texts[literals.count] = (const char *)data + at + 1;
        literals.lengths[literals.count++] = data[at];
    }
    return literals;
}

static struct payloads no_payloads(void)
{
    return (struct payloads){.bytes = allocate(MOST_BYTES, 1),
                             .lengths = allocate(MOST_PAYLOADS, sizeof(uint32_t))};
}

static bool add(struct payloads *payloads, const uint8_t *bytes, uint32_t length)
{
    if (payloads->size + length > MOST_BYTES || payloads->count == MOST_PAYLOADS)
        return false;
    memcpy(payloads->bytes + payloads->size, bytes, length);
    payloads->size += length;
    payloads->lengths[payloads->count++] = length;
    return true;
}

static uint32_t read_16(const uint8_t *bytes)
{
    return (uint32_t)bytes[0] << 8 | bytes[1];
}

/* Returns the length of a plain IPv4 or IPv6 frame's TCP payload, or 0. */
static uint32_t find_payload(const struct capture_frame *frame, uint32_t *start)
{
    enum {
        IP = 14,
        SHORTEST = 74
    };
    const uint8_t *ip = frame->data + IP;
    uint32_t tcp;
    uint32_t end;

    if (frame->length < SHORTEST)
        return 0;
    if (read_16(ip - 2) == 0x0800 && ip[9] == 6) {
        tcp = IP + 4 * (ip[0] & 15);
        end = IP + read_16(ip + 2);
    } else if (read_16(ip - 2) == 0x86dd && ip[6] == 6) {
        tcp = IP + 40;
        end = tcp + read_16(ip + 4);
    } else {
        return 0;
    }
    if (end > frame->length || tcp + 20 > end)
        return 0;
    *start = tcp + 4 * (frame->data[tcp + 12] >> 4);
    return *start < end ? end - *start : 0;
}

struct payloads real_payloads(const char *path)
{
    char error[CAPTURE_ERROR_SIZE];
    struct capture *capture = capture_open(path, error);
    struct capture_frame frame;

    if (!capture)
        fail(error);
    struct payloads payloads = no_payloads();
    while (capture_next(capture, &frame)) {
        uint32_t start = 0;
        uint32_t length = find_payload(&frame, &start);

        if (length && !add(&payloads, frame.data + start, length))
            break;
    }
    capture_close(capture);
    if (!payloads.count)
        fail("the capture has no TCP payload");
    return payloads;
}

struct payloads random_payloads(void)
{
    struct payloads payloads = no_payloads();
    unsigned short seed[3] = {1, 2, 3};
    uint8_t segment[FULL_SEGMENT];

    do {
        for (size_t i = 0; i < sizeof segment; i++)
            segment[i] = nrand48(seed) >> 16;
    } while (add(&payloads, segment, sizeof segment));
    return payloads;
}

struct payloads near_miss_payloads(const struct literals *literals)
{
    struct payloads payloads = no_payloads();
    unsigned short seed[3] = {1, 2, 3};
    uint8_t segment[FULL_SEGMENT + UINT8_MAX];

    if (!literals->count)
        fail("the rules give the automaton no literal");
    do {
        for (size_t at = 0; at < FULL_SEGMENT;) {
            size_t chosen = (size_t)nrand48(seed) % literals->count;

            memcpy(segment + at, literals->texts[chosen], literals->lengths[chosen]);
            at += literals->lengths[chosen] - 1;
        }
    } while (add(&payloads, segment, FULL_SEGMENT));
    return payloads;
}

void free_payloads(struct payloads *payloads)
{
    free(payloads->bytes);
    free(payloads->lengths);
}
