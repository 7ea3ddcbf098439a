/* The software NIC and the host matcher, loaded once and emptied after each input. */
#ifndef WEIR_FUZZ_RIG_H
#define WEIR_FUZZ_RIG_H

#include "targets/dpdk/matcher.h"
#include "targets/dpdk/nic.h"

/* After the extern, which says where tables lie. */
#include "host_fullmatch/protocols/parser.h"

/* `Mode` in story.py says what these mean. */
enum mode {
    MODE_INLINE = 1,
    MODE_MIDSTREAM = 2,
    MODE_UDP = 4,
    MODE_CHECKSUMS = 8,
    MODE_NO_PREFILTER = 16,
    MODE_FAILS_OPEN = 32,
    MODE_LIVE = 64,
    MODE_SMALL_STORE = 128,
};

struct rig {
    struct nic *nic;
    struct nic_core *core;
    struct matcher matcher;
    struct host *host;
    uint8_t modes;
    uint8_t generation;
    uint64_t nanoseconds;
    uint64_t earlier_alerts;
};

extern struct rig rig;

/* `requests` is a file of the control protocol, which loads the rules. */
void rig_open(const char *requests, bool logs_payload);

void rig_begin(uint8_t modes);
void rig_use_generation(uint8_t generation);
void rig_wait(int64_t seconds);

/* Whether the input has raised so many alerts that it had better end. */
bool rig_is_weary(void);

void rig_end(void);

#endif
