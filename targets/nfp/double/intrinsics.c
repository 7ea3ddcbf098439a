/* The SDK's calls, each held to its documented limits. */
#include <nfp/cls.h>
#include <nfp/me.h>
#include <nfp/mem_atomic.h>
#include <nfp/mem_bulk.h>
#include <pkt/pkt.h>
#include <string.h>

#include "targets/nfp/double/chip.h"

#define MOST_WORDS 32
#define MOST_TRANSFERS 8
#define JUNK 0xa5c3e187u

/* A read that was started. Its registers hold junk until it is waited for. */
static struct transfer {
    const SIGNAL *signal;
    void *registers;
    uint32_t words[MOST_WORDS];
    size_t size;
    uint64_t done_at;
} transfers[MOST_THREADS][MOST_TRANSFERS];

/* Sheet 207: a register's first byte is its highest. On a little-endian machine the engine needs
 * little-endian tables, so there a transfer sees each of their numbers turned round. */
static uint8_t *byte_of(struct access access, size_t index)
{
    bool is_turned = access.area->unit && __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__;

    return (uint8_t *)((uintptr_t)(access.bytes + index) ^ (is_turned ? access.area->unit - 1 : 0));
}

static struct access begin(const void *address, size_t size, bool is_cls)
{
    struct access access;

    threads_switch();
    access = memory_access(address, size);
    REQUIRE(is_cls == (access.area->region == CLS), "the wrong call for %s (sheet 190)",
            access.area->name);
    return access;
}

static struct transfer *transfer_of(const SIGNAL *signal)
{
    struct transfer *own = transfers[current - threads];

    for (uint32_t i = 0; i < current->transfers_under_way; i++)
        if (own[i].signal == signal)
            return &own[i];
    return NULL;
}

static void finish(const struct transfer *transfer)
{
    memcpy(transfer->registers, transfer->words, (transfer->size + 3) & ~(size_t)3);
    if (current->waited < transfer->done_at)
        current->waited = transfer->done_at;
}

static void read_words(void *data, struct access access, size_t size, sync_t sync, SIGNAL *signal)
{
    struct transfer transfer = {signal, data, {0}, size, current->waited + access.cycles};

    /* Sheet 195: the unused bytes of the last register are junk. */
    for (size_t i = 0; i < size || i % 4; i++)
        transfer.words[i / 4] |= (i < size ? *byte_of(access, i) : random_below(256))
                                 << (24 - i % 4 * 8);
    REQUIRE(!transfer_of(signal), "a signal serves two transfers at once (sheet 196)");
    if (sync == ctx_swap) {
        finish(&transfer);
        return;
    }
    REQUIRE(current->transfers_under_way < MOST_TRANSFERS, "too many transfers at once");
    for (size_t i = 0; 4 * i < size; i++)
        ((uint32_t *)data)[i] = JUNK;
    transfers[current - threads][current->transfers_under_way++] = transfer;
}

void __wait_for_all(SIGNAL *signal)
{
    struct transfer *transfer = transfer_of(signal);

    REQUIRE(transfer, "a wait for a signal that will never come (sheet 196)");
    finish(transfer);
    *transfer = transfers[current - threads][--current->transfers_under_way];
}

static void write_words(const uint32_t *words, void *address, size_t size, sync_t sync)
{
    struct access access = begin(address, size, false);

    REQUIRE(sync == ctx_swap, "the double has only writes that wait");
    for (size_t i = 0; i < size; i++)
        *byte_of(access, i) = (uint8_t)(words[i / 4] >> (24 - i % 4 * 8));
    current->waited += access.cycles;
}

static void require_bytes(size_t size, size_t max_size)
{
    REQUIRE(size >= 1 && size <= max_size && max_size <= 32,
            "a transfer of %zu bytes, where 1 to 32 may go (sheet 195)", size);
}

static void require_words(size_t size, size_t max_size)
{
    REQUIRE(size >= 4 && size % 4 == 0 && size <= max_size && max_size <= 128,
            "a transfer of %zu bytes, where 1 to 32 words may go (sheet 195)", size);
}

void __mem_read8(void *data, void *address, size_t size, size_t max_size, sync_t sync,
                 SIGNAL *signal)
{
    require_bytes(size, max_size);
    read_words(data, begin(address, size, false), size, sync, signal);
}

void __mem_read32(void *data, void *address, size_t size, size_t max_size, sync_t sync,
                  SIGNAL *signal)
{
    require_words(size, max_size);
    read_words(data, begin(address, size, false), size, sync, signal);
}

void __mem_write8(void *data, void *address, size_t size, size_t max_size, sync_t sync,
                  __attribute__((unused)) SIGNAL *signal)
{
    require_bytes(size, max_size);
    write_words(data, address, size, sync);
}

void __mem_write32(void *data, void *address, size_t size, size_t max_size, sync_t sync,
                   __attribute__((unused)) SIGNAL *signal)
{
    require_words(size, max_size);
    write_words(data, address, size, sync);
}

void cls_read(void *data, void *address, size_t size)
{
    REQUIRE(size >= 4 && size % 4 == 0 && size <= 64 && (uintptr_t)address % 4 == 0,
            "a CLS read takes 1 to 16 aligned words (sheet 197)");
    read_words(data, begin(address, size, true), size, ctx_swap, NULL);
}

static uint32_t *atomic_words(void *address, size_t size, size_t most)
{
    struct access access = begin(address, size, false);

    REQUIRE(size >= 4 && size % 4 == 0 && size <= most && (uintptr_t)address % 4 == 0,
            "this atomic takes up to %zu bytes of aligned words (sheet 198, 199)", most);
    current->waited += access.cycles;
    return (uint32_t *)access.bytes;
}

void mem_bitclr(void *data, void *address, size_t size)
{
    uint32_t *words = atomic_words(address, size, 32);

    for (size_t i = 0; i < size / 4; i++)
        words[i] &= ~((uint32_t *)data)[i];
    if (words == &weir_engine.pool_lock && *(uint32_t *)data)
        current->held_pool += current->waited - current->took_pool_at;
}

void mem_test_set(void *data, void *address, size_t size)
{
    uint32_t *words = atomic_words(address, size, 32);

    if (words == &weir_engine.pool_lock)
        current->took_pool_at = current->waited;
    for (uint32_t *value = data; size; size -= 4, value++, words++) {
        uint32_t before = *words;

        *words |= *value;
        *value = before;
    }
}

void mem_test_add(void *data, void *address, size_t size)
{
    uint32_t *words = atomic_words(address, size, 16);

    for (uint32_t *value = data; size; size -= 4, value++, words++) {
        uint32_t before = *words;

        *words += *value;
        *value = before;
    }
}

/* Nothing comes back, so nothing waits. The low word is first. */
void mem_incr64(void *address)
{
    uint32_t *words = (uint32_t *)begin(address, 8, false).bytes;

    words[1] += !++words[0];
}

/* Sheet 203: a tick is 16 cycles. */
uint64_t me_tsc_read(void)
{
    return current->nanoseconds / 1000 * WEIR_CLOCK_MHZ / 16;
}

void sleep(unsigned cycles)
{
    REQUIRE(cycles < 1u << 20, "a sleep of %u cycles is too long (sheet 203)", cycles);
    current->waited += cycles;
    threads_give_way();
}

void *pkt_ctm_ptr40(unsigned island, unsigned number, unsigned offset)
{
    REQUIRE(island == FIRST_ISLAND + current->island && number == current->ctm_number,
            "the buffer of another packet (sheet 170)");
    return current->ctm_buffer + offset;
}

/* Sheet 191: each dereference is a transaction, and a possible switch. -fsanitize=thread makes the
 * compiler call these before each one, and they stand in for the sanitizer's runtime. */
static void dereference(const void *address, size_t size)
{
    if (!threads_own(address)) {
        struct access access = begin(address, size, false);

        REQUIRE(!access.area->island_copies, "the double reads island memory only by transfers");
        current->waited += access.cycles;
    }
}

#define HOOK(access, size)                    \
    void __tsan_##access##size(void *address) \
    {                                         \
        dereference(address, size);           \
    }
#define HOOKS(size) HOOK(read, size) HOOK(write, size)

HOOKS(1)
HOOKS(2)
HOOKS(4)
HOOKS(8)

void __tsan_read_range(void *address, size_t size)
{
    dereference(address, size);
}

void __tsan_write_range(void *address, size_t size)
{
    dereference(address, size);
}

void __tsan_init(void)
{
}
