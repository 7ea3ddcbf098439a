#include "targets/dpdk/ports/spread.h"

#include "targets/dpdk/ports/headers.h"

#define GOLDEN_RATIO 0x9e3779b1u

uint32_t spread_owner(const uint8_t *frame, uint32_t length, uint32_t workers)
{
    struct ip_addresses addresses = find_ip_addresses(frame, length);
    uint32_t sum = 0;

    for (uint32_t at = 0; at < 2 * addresses.size; at += 4)
        sum += load_32(addresses.source + at);
    return ((sum ^ sum >> 16) * GOLDEN_RATIO >> 16) % workers;
}

#define LOAD(offset) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, SKF_NET_OFF + (offset))
#define KEEP BPF_STMT(BPF_MISC | BPF_TAX, 0)
#define ADD(offset) KEEP, LOAD(offset), BPF_STMT(BPF_ALU | BPF_ADD | BPF_X, 0)
#define HALVE BPF_STMT(BPF_ALU | BPF_RSH | BPF_K, 16)

struct sock_fprog spread_program(void)
{
    enum {
        IPV4_STEPS = 1 + 3 + 1,
        IPV6_STEPS = 1 + 7 * 3
    };
    /* clang-format off */
    static struct sock_filter steps[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, SKF_AD_OFF + SKF_AD_PROTOCOL),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, ETH_P_IPV6, IPV4_STEPS, 0),

        LOAD(IPV4_SOURCE_AT), ADD(IPV4_SOURCE_AT + 4),
        BPF_STMT(BPF_JMP | BPF_JA, IPV6_STEPS),

        LOAD(IPV6_SOURCE_AT), ADD(IPV6_SOURCE_AT + 4), ADD(IPV6_SOURCE_AT + 8),
        ADD(IPV6_SOURCE_AT + 12), ADD(IPV6_SOURCE_AT + 16), ADD(IPV6_SOURCE_AT + 20),
        ADD(IPV6_SOURCE_AT + 24), ADD(IPV6_SOURCE_AT + 28),

        KEEP, HALVE, BPF_STMT(BPF_ALU | BPF_XOR | BPF_X, 0),
        BPF_STMT(BPF_ALU | BPF_MUL | BPF_K, GOLDEN_RATIO), HALVE,
        BPF_STMT(BPF_RET | BPF_A, 0),
    };
    /* clang-format on */

    return (struct sock_fprog){sizeof steps / sizeof *steps, steps};
}
