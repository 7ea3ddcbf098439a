#include "targets/dpdk/live/ledger.h"

#include <rte_common.h>
#include <stdlib.h>
#include <string.h>

#include "targets/dpdk/clock.h"
#include "targets/dpdk/ports/headers.h"
#include "targets/hosted/keyed_hash.h"

#define HALVED_AT (128 * MILLISECOND)
#define BACKLOGS_REMEMBERED 8
#define LONGEST_MEMORY (2 * SECOND)
#define SLOT_MASK ((1u << LEDGER_SLOT_BITS) - 1)

/* An address is heavy or middling from these fractions of the host's time. */
#define HEAVY 32u
#define MIDDLING 1024u

/* An account up to this fraction is no flood, whatever the address's lighter peers do. */
#define MODEST 8

/* A reader may see a sum that is a moment old, which only shifts a share a little. */
#define READ(sum) atomic_load_explicit(&(sum), memory_order_relaxed)
#define WRITE(sum, value) atomic_store_explicit(&(sum), value, memory_order_relaxed)
#define ADD(sum, more) WRITE(sum, READ(sum) + (more))
#define HALVE(sum) WRITE(sum, READ(sum) / 2)

/* A payer is its two slots, and above them its class plus one. */
#define BUSIER(payer) ((payer)&SLOT_MASK)
#define OTHER(payer) ((payer) >> LEDGER_SLOT_BITS & SLOT_MASK)
#define CLASS(payer) (((payer) >> 2 * LEDGER_SLOT_BITS) - 1)

void ledger_prepare(struct ledger *ledger)
{
    arc4random_buf(ledger->secret, sizeof ledger->secret);
}

static uint32_t slot_of(const struct ledger *ledger, const uint8_t *address, uint32_t size)
{
    uint32_t words[LEDGER_KEY_WORDS] = {0};

    memcpy(words, address, size);
    return keyed_hash(words, LEDGER_KEY_WORDS, ledger->secret) & SLOT_MASK;
}

uint32_t ledger_payer(const struct ledger *ledger, const uint8_t *frame, uint32_t length)
{
    struct ip_addresses addresses = find_ip_addresses(frame, length);

    if (!addresses.size)
        return LEDGER_NOBODY;
    uint32_t one = slot_of(ledger, addresses.source, addresses.size);
    uint32_t two = slot_of(ledger, addresses.source + addresses.size, addresses.size);
    /* In order, so that a tie falls the same way in both directions. */
    uint32_t slots[] = {RTE_MIN(one, two), RTE_MAX(one, two)};
    uint64_t spent[] = {READ(ledger->slots[slots[0]].nanoseconds),
                        READ(ledger->slots[slots[1]].nanoseconds)};
    bool busier = spent[1] > spent[0];
    uint64_t whole = RTE_MAX(HALVED_AT, READ(ledger->nanoseconds));
    uint32_t weight = (spent[!busier] > whole / HEAVY) + (spent[!busier] > whole / MIDDLING);

    return slots[busier] | slots[!busier] << LEDGER_SLOT_BITS |
           (weight + 1) << 2 * LEDGER_SLOT_BITS;
}

static void halve(struct ledger *ledger)
{
    for (struct ledger_slot *slot = ledger->slots; slot <= ledger->slots + SLOT_MASK; slot++) {
        if (!READ(slot->nanoseconds))
            continue;
        HALVE(slot->nanoseconds);
        for (int i = 0; i < LEDGER_CLASSES; i++)
            HALVE(slot->accounts[i]);
    }
    HALVE(ledger->nanoseconds);
    HALVE(ledger->bytes);
}

void ledger_charge(struct ledger *ledger, uint32_t payer, uint32_t bytes, uint64_t nanoseconds)
{
    uint32_t charge = RTE_MIN(nanoseconds, HALVED_AT / 2);

    ADD(ledger->nanoseconds, charge);
    ADD(ledger->bytes, bytes);
    if (CLASS(payer) < LEDGER_CLASSES) {
        ADD(ledger->slots[BUSIER(payer)].accounts[CLASS(payer)], charge);
        ADD(ledger->slots[BUSIER(payer)].nanoseconds, charge);
        ADD(ledger->slots[OTHER(payer)].nanoseconds, charge);
    }
}

void ledger_fade(struct ledger *ledger, uint64_t backlog_bytes)
{
    uint64_t spent = READ(ledger->nanoseconds);

    if (spent <= HALVED_AT)
        return;
    /* A charge comes a backlog late. Forgotten sooner, a flood's accounts would take turns. */
    uint64_t memory = BACKLOGS_REMEMBERED * ledger_time_for(ledger, backlog_bytes);
    if (spent > RTE_MIN(memory, LONGEST_MEMORY))
        halve(ledger);
}

double ledger_share(const struct ledger *ledger, uint32_t payer)
{
    if (payer == LEDGER_NOBODY)
        return 0;
    const _Atomic uint32_t *accounts = ledger->slots[BUSIER(payer)].accounts;
    double spent = READ(accounts[CLASS(payer)]), whole = (double)READ(ledger->nanoseconds);

    if (spent > whole / MODEST)
        for (uint32_t weight = 0; weight < CLASS(payer); weight++)
            spent += READ(accounts[weight]);
    return spent ? spent / RTE_MAX(spent, whole) : 0;
}

uint64_t ledger_time_for(const struct ledger *ledger, uint64_t bytes)
{
    return bytes * READ(ledger->nanoseconds) / (READ(ledger->bytes) + 1);
}
