/* Each primitive is atomic, and lets other threads run first. */
#include <string.h>

#include "microc/flow_key.h"
#include "microc/platform.h"
#include "tests/microc/check.h"

uint8_t *weir_frame_bytes(const struct weir_frame *frame, uint32_t offset)
{
    CHECK(offset < frame->length);
    return offset < WEIR_FRAME_SPLIT ? frame->front + offset
                                     : frame->back + (offset - WEIR_FRAME_SPLIT);
}

uint32_t weir_frame_run(const struct weir_frame *frame, uint32_t offset)
{
    int is_split = offset < WEIR_FRAME_SPLIT && frame->length > WEIR_FRAME_SPLIT;

    return (is_split ? WEIR_FRAME_SPLIT : frame->length) - offset;
}

uint32_t weir_test_and_set(uint32_t *word, uint32_t bits)
{
    weir_yield();
    uint32_t before = *word;
    *word |= bits;
    return before;
}

void weir_clear_bits(uint32_t *word, uint32_t bits)
{
    weir_yield();
    CHECK((*word & bits) == bits);
    *word &= ~bits;
}

uint32_t weir_fetch_and_add(uint32_t *word, uint32_t amount)
{
    weir_yield();
    return (*word += amount) - amount;
}

void weir_increment(uint64_t *counter)
{
    weir_yield();
    ++*counter;
}

void weir_copy(void *to, const void *from, uint32_t length)
{
    weir_yield();
    memcpy(to, from, length);
}

int weir_differ(const void *a, const void *b, uint32_t length)
{
    weir_yield();
    return memcmp(a, b, length) != 0;
}

void weir_zero(void *to, uint32_t length)
{
    weir_yield();
    memset(to, 0, length);
}

/* Weak on purpose: flows of one bucket often share a tag. */
uint32_t weir_hash(const uint32_t *words, const uint32_t *secret)
{
    uint32_t sum = secret[0];

    for (int i = 0; i < WEIR_KEY_WORDS; i++)
        sum += words[i] + (words[i] >> 16);
    return sum << 30 | (sum & 0xffff);
}
