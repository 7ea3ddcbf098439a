#include "host_fullmatch/output/community_id.h"

#include <netinet/in.h>
#include <rte_common.h>
#include <sha1.h>

#define SEED 0

/* The ICMP messages that ask and answer, and so make a flow in two directions. */
static const struct {
    uint8_t protocol;
    uint8_t types[2];
} EXCHANGES[] = {
    {IPPROTO_ICMP, {8, 0}},       /* Echo. */
    {IPPROTO_ICMP, {10, 9}},      /* Routers. */
    {IPPROTO_ICMP, {13, 14}},     /* Timestamp. */
    {IPPROTO_ICMP, {15, 16}},     /* Information. */
    {IPPROTO_ICMP, {17, 18}},     /* Address mask. */
    {IPPROTO_ICMPV6, {128, 129}}, /* Echo. */
    {IPPROTO_ICMPV6, {130, 131}}, /* Multicast listeners. */
    {IPPROTO_ICMPV6, {133, 134}}, /* Routers. */
    {IPPROTO_ICMPV6, {135, 136}}, /* Neighbours. */
    {IPPROTO_ICMPV6, {139, 140}}, /* Node information. */
    {IPPROTO_ICMPV6, {144, 145}}, /* Home agents. */
};

/* Leaves `other` alone for a message that is in no exchange. */
static bool find_counterpart(uint8_t protocol, uint8_t type, uint16_t *other)
{
    for (size_t i = 0; i < RTE_DIM(EXCHANGES); i++) {
        const uint8_t *types = EXCHANGES[i].types;
        if (EXCHANGES[i].protocol == protocol && (type == types[0] || type == types[1])) {
            *other = types[type == types[0]];
            return true;
        }
    }
    return false;
}

static bool precedes(const struct endpoint *a, const struct endpoint *b)
{
    if (a->upper != b->upper)
        return a->upper < b->upper;
    return a->lower != b->lower ? a->lower < b->lower : a->port < b->port;
}

static uint8_t *put_big_endian(uint8_t *at, uint64_t value, unsigned size)
{
    while (size > 0)
        *at++ = value >> 8 * --size;
    return at;
}

static uint8_t *put_address(uint8_t *at, const struct endpoint *endpoint, bool is_ipv6)
{
    if (!is_ipv6)
        return put_big_endian(at, endpoint->lower, 4);
    return put_big_endian(put_big_endian(at, endpoint->upper, 8), endpoint->lower, 8);
}

/* The library pads a byte at a time, which takes longer than the hash. The rest must be zeros. */
static void hash_one_block(uint8_t block[SHA1_BLOCK_LENGTH], size_t length,
                           uint8_t digest[SHA1_DIGEST_LENGTH])
{
    SHA1_CTX context;
    block[length] = 0x80;
    put_big_endian(block + SHA1_BLOCK_LENGTH - 2, 8 * length, 2);
    SHA1Init(&context);
    SHA1Transform(context.state, block);
    for (size_t i = 0; i < RTE_DIM(context.state); i++)
        digest = put_big_endian(digest, context.state[i], 4);
}

void community_id_add(struct text *text, const struct alert *alert)
{
    uint8_t protocol = alert->suspect->header.protocol;
    struct endpoint ends[2] = {alert->source, alert->destination};
    bool is_two_way = true;
    if (alert->is_icmp) {
        ends[0].port = alert->icmp_type;
        ends[1].port = alert->icmp_code;
        is_two_way = find_counterpart(protocol, alert->icmp_type, &ends[1].port);
    }
    unsigned first = is_two_way && precedes(&ends[1], &ends[0]);

    bool is_ipv6 = suspect_is(alert->suspect, WEIR_FACT_IPV6);
    uint8_t tuple[SHA1_BLOCK_LENGTH] = {0};
    uint8_t *end = put_big_endian(tuple, SEED, 2);
    end = put_address(end, &ends[first], is_ipv6);
    end = put_address(end, &ends[!first], is_ipv6);
    *end++ = protocol;
    *end++ = 0;
    if (alert->has_ports || alert->is_icmp) {
        end = put_big_endian(end, ends[first].port, 2);
        end = put_big_endian(end, ends[!first].port, 2);
    }

    uint8_t digest[SHA1_DIGEST_LENGTH];
    hash_one_block(tuple, end - tuple, digest);
    text_add(text, "1:");
    text_add_base64(text, digest, sizeof digest);
}
