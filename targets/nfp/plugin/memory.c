/* Locks, counters, copies, the hash and the clock. */
#include <nfp/me.h>
#include <nfp/mem_atomic.h>
#include <nfp/mem_bulk.h>

#include "targets/nfp/plugin/storage.h"

/* About one access to EMEM, so that a waiting thread leaves the bus to the lock's holder. */
#define YIELD_CYCLES 500

/* The most that a transfer of single bytes takes. Longer ones must be whole words. */
#define BYTE_BURST 32u
#define WORD_BURST 64u

/* The clock ticks every 16 cycles. This is 2^42 over its ticks in a second. */
#define SECONDS_SCALE ((uint32_t)(((uint64_t)16 << 42) / (WEIR_CLOCK_MHZ * (uint64_t)1000000)))

/* Transfer registers take only constant indexes, so loops over them are written out. */
#define EACH_OF_8(X, from) \
    X(from)                \
    X((from) + 1)          \
    X((from) + 2) X((from) + 3) X((from) + 4) X((from) + 5) X((from) + 6) X((from) + 7)

uint32_t weir_test_and_set(WEIR_MEM uint32_t *word, uint32_t bits)
{
    __xrw uint32_t value = bits;

    mem_test_set(&value, word, sizeof value);
    return value;
}

void weir_clear_bits(WEIR_MEM uint32_t *word, uint32_t bits)
{
    __xwrite uint32_t mask = bits;

    mem_bitclr(&mask, word, sizeof mask);
}

uint32_t weir_fetch_and_add(WEIR_MEM uint32_t *word, uint32_t amount)
{
    __xrw uint32_t value = amount;

    mem_test_add(&value, word, sizeof value);
    return value;
}

void weir_increment(WEIR_MEM uint64_t *counter)
{
    mem_incr64(counter);
}

void weir_yield(void)
{
    sleep(YIELD_CYCLES);
}

uint32_t weir_seconds(void)
{
    return (uint32_t)((me_tsc_read() >> 10) * SECONDS_SCALE >> 32);
}

void weir_copy(WEIR_MEM void *to, const WEIR_MEM void *from, uint32_t length)
{
    __xread uint32_t in[WORD_BURST / 4];
    __xwrite uint32_t out[WORD_BURST / 4];
    SIGNAL done;
    uint32_t at;
    uint32_t size;

#define MOVE(i) out[i] = in[i];
    for (at = 0; at < length; at += size) {
        WEIR_MEM uint8_t *source = (WEIR_MEM uint8_t *)from + at;
        WEIR_MEM uint8_t *target = (WEIR_MEM uint8_t *)to + at;

        size = WEIR_MIN(length - at, WORD_BURST);
        if (size > 3) {
            size &= ~3u;
            __mem_read32(in, source, size, sizeof in, ctx_swap, &done);
            EACH_OF_8(MOVE, 0)
            EACH_OF_8(MOVE, 8)
            __mem_write32(out, target, size, sizeof out, ctx_swap, &done);
        } else {
            __mem_read8(in, source, size, 4, ctx_swap, &done);
            MOVE(0)
            __mem_write8(out, target, size, 4, ctx_swap, &done);
        }
    }
#undef MOVE
}

void weir_zero(WEIR_MEM void *to, uint32_t length)
{
    __xwrite uint32_t zeros[BYTE_BURST / 4];
    SIGNAL done;
    uint32_t at;

#define CLEAR(i) zeros[i] = 0;
    EACH_OF_8(CLEAR, 0)
#undef CLEAR
    for (at = 0; at < length; at += BYTE_BURST)
        __mem_write8(zeros, (WEIR_MEM uint8_t *)to + at, WEIR_MIN(length - at, BYTE_BURST),
                     sizeof zeros, ctx_swap, &done);
}

int weir_differ(const WEIR_MEM void *a, const WEIR_MEM void *b, uint32_t length)
{
    __xread uint32_t first[BYTE_BURST / 4];
    __xread uint32_t second[BYTE_BURST / 4];
    SIGNAL first_done;
    SIGNAL second_done;
    uint32_t differences = 0;
    uint32_t at;
    uint32_t size;

    for (at = 0; at < length && !differences; at += size) {
        size = length - at >= BYTE_BURST ? BYTE_BURST : WEIR_MIN(length - at, 4);
        __mem_read8(first, (WEIR_MEM uint8_t *)a + at, size, sizeof first, sig_done, &first_done);
        __mem_read8(second, (WEIR_MEM uint8_t *)b + at, size, sizeof second, ctx_swap,
                    &second_done);
        __wait_for_all(&first_done);
#define COMPARE(i) differences |= first[i] ^ second[i];
        if (size == BYTE_BURST) {
            EACH_OF_8(COMPARE, 0)
        } else {
            /* The rest of the word is junk. */
            differences = (first[0] ^ second[0]) >> (32 - 8 * size);
        }
#undef COMPARE
    }
    return differences != 0;
}

WEIR_ASSERT(hash_covers_the_key, WEIR_KEY_WORDS == 10 && WEIR_SECRET_WORDS == 12);

/* NH, as on the other targets. The card's CRC unit would not do: its collisions ignore a key. */
uint32_t weir_hash(const WEIR_MEM uint32_t *words, const WEIR_MEM uint32_t *secret)
{
    __xread uint32_t key[WEIR_KEY_WORDS];
    __xread uint32_t pad[WEIR_SECRET_WORDS];
    uint64_t sum;

    mem_read32(key, (WEIR_MEM uint32_t *)words, sizeof key);
    mem_read32(pad, (WEIR_MEM uint32_t *)secret, sizeof pad);
#define PAIR(i) ((uint64_t)(key[i] + pad[i]) * (key[(i) + 1] + pad[(i) + 1]))
    sum = PAIR(0) + PAIR(2) + PAIR(4) + PAIR(6) + PAIR(8);
#undef PAIR
    return (uint32_t)((sum ^ sum >> 32) * ((uint64_t)pad[10] << 32 | pad[11] | 1) >> 32);
}
