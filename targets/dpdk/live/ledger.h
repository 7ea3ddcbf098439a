/* Whom the host's recent time was spent on. The NIC names the payer of each message, and the host
 * charges it.
 *
 * A frame's account is the busier of its two addresses, with the class of the other: heavy,
 * middling or light. So a flood from many sources adds up at its target, and one from a few does
 * not count against that target's lighter clients. */
#ifndef WEIR_DPDK_LIVE_LEDGER_H
#define WEIR_DPDK_LIVE_LEDGER_H

#include <stdatomic.h>
#include <stdint.h>

#define LEDGER_SLOT_BITS 14
#define LEDGER_KEY_WORDS 4
#define LEDGER_CLASSES 3
#define LEDGER_NOBODY 0u

/* Addresses are hashed to slots. All sums are halved together, so that old work fades. */
struct ledger {
    uint32_t secret[LEDGER_KEY_WORDS + 2];
    _Alignas(64) _Atomic uint64_t nanoseconds;
    _Atomic uint64_t bytes;
    _Alignas(64) struct ledger_slot {
        _Atomic uint32_t nanoseconds;
        _Atomic uint32_t accounts[LEDGER_CLASSES];
    } slots[1u << LEDGER_SLOT_BITS];
};

/* Takes zeroed memory. */
void ledger_prepare(struct ledger *ledger);

/* Nobody pays for a frame without an IP header. */
uint32_t ledger_payer(const struct ledger *ledger, const uint8_t *frame, uint32_t length);

/* Only one thread may charge. */
void ledger_charge(struct ledger *ledger, uint32_t payer, uint32_t bytes, uint64_t nanoseconds);

/* For the same thread, after each charge. */
void ledger_fade(struct ledger *ledger, uint64_t backlog_bytes);

/* Of the host's recent time, from 0 to 1. Unless it is modest it includes the lighter classes of
 * the same address, so the heaviest is refused first. */
double ledger_share(const struct ledger *ledger, uint32_t payer);

/* How long the host would take for so many bytes of messages like the recent ones. */
uint64_t ledger_time_for(const struct ledger *ledger, uint64_t bytes);

#endif
