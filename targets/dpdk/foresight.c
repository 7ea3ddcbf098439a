#include "targets/dpdk/foresight.h"

#include "microc/flow_table.h"
#include "microc/store.h"
#include "targets/dpdk/ports/headers.h"

#define CACHE_LINE 64
/* Beyond this much of a copy, the processor fetches ahead by itself. */
#define MOST_PAYLOAD (4u * CACHE_LINE)
#define TCP_BYTES 20
#define TCP_LENGTH_AT 12
#define VLAN_ID_MASK 0xfff

/* gcc drops a call to a function that does nothing but prefetch. */
#define ALWAYS_INLINE inline __attribute__((always_inline))

static ALWAYS_INLINE void fetch(const void *start, size_t size)
{
    for (size_t at = 0; at < size; at += CACHE_LINE)
        __builtin_prefetch((const char *)start + at, 1);
    __builtin_prefetch((const char *)start + size - 1, 1);
}

/* As the P4 parser would, for TCP and UDP right behind IP and at most one tag. */
static bool guess_request(const uint8_t *frame, uint32_t length, struct weir_dpi_request *request,
                          uint32_t *payload_length)
{
    uint32_t at = find_ip_header(frame, length), end;
    const uint8_t *ip = frame + at;

    if (at != ETH_HLEN && at != ETH_HLEN + VLAN_TAG_BYTES)
        return false;
    request->outer_vlan = at == ETH_HLEN ? 0 : load_16(frame + ETH_HLEN) & VLAN_ID_MASK;
    request->inner_vlan = 0;
    if (is_ipv4(ip)) {
        request->source_0 = request->source_1 = request->destination_0 = request->destination_1 = 0;
        request->source_2 = request->destination_2 = UINT16_MAX;
        request->source_3 = load_32(ip + IPV4_SOURCE_AT);
        request->destination_3 = load_32(ip + IPV4_SOURCE_AT + 4);
        request->protocol = ip[IPV4_PROTOCOL_AT];
        end = at + load_16(ip + IPV4_LENGTH_AT);
        at += 4 * (ip[0] & 15);
    } else {
        const uint8_t *words = ip + IPV6_SOURCE_AT;

        request->source_0 = load_32(words);
        request->source_1 = load_32(words + 4);
        request->source_2 = load_32(words + 8);
        request->source_3 = load_32(words + 12);
        request->destination_0 = load_32(words + 16);
        request->destination_1 = load_32(words + 20);
        request->destination_2 = load_32(words + 24);
        request->destination_3 = load_32(words + 28);
        request->protocol = ip[IPV6_PROTOCOL_AT];
        at += IPV6_BYTES;
        end = at + load_16(ip + IPV6_LENGTH_AT);
    }
    if (at + (request->protocol == WEIR_PROTOCOL_TCP ? TCP_BYTES : 4) > length)
        return false;
    request->source_port = load_16(frame + at);
    request->destination_port = load_16(frame + at + 2);
    if (request->protocol == WEIR_PROTOCOL_TCP)
        *payload_length = end - WEIR_MIN(end, at + 4 * (frame[at + TCP_LENGTH_AT] >> 4));
    return true;
}

static ALWAYS_INLINE void fetch_bucket(const struct weir_config *config, struct foreseen *it,
                                       const uint8_t *frame, uint32_t length)
{
    struct weir_dpi_request request;
    uint32_t key[WEIR_KEY_WORDS];

    if (!guess_request(frame, length, &request, &it->payload_length))
        return;
    it->is_wanted = true;
    it->side = weir_flow_key(&request, key);
    it->hash = weir_hash(key, config->secret);
    __builtin_prefetch(config->buckets + (it->hash & config->bucket_mask));
}

static ALWAYS_INLINE void fetch_flow(const struct weir_config *config, struct foreseen *it)
{
    const struct weir_bucket *bucket = config->buckets + (it->hash & config->bucket_mask);

    for (uint32_t way = 0; way < WEIR_WAYS && bucket->ways[way] && !it->handle; way++)
        if ((bucket->ways[way] ^ it->hash) <= WEIR_HANDLE_MASK)
            it->handle = bucket->ways[way] & WEIR_HANDLE_MASK;

    const struct weir_flow *flow = config->flows + it->handle;
    fetch(flow, offsetof(struct weir_flow, sides[0].watch.armed));
    fetch(&flow->sides[1], offsetof(struct weir_side, watch.armed));
}

static ALWAYS_INLINE void fetch_blocks(const struct weir_config *config, const struct foreseen *it)
{
    const struct weir_side *side = &config->flows[it->handle].sides[it->side];
    const struct weir_block *last = config->blocks + side->last_block;
    uint32_t offset = WEIR_BLOCK_OFFSET(side, side->edge);

    if (!it->payload_length || !side->last_block)
        return;
    __builtin_prefetch(config->blocks + side->first_block);
    __builtin_prefetch(last, 1);
    fetch(last->bytes + offset, WEIR_MIN(it->payload_length, MOST_PAYLOAD));
}

/* The same for both directions of a flow, if it is untagged IPv4 without options. Otherwise 0. */
static uint64_t guess_mark(const uint8_t *frame, uint32_t length)
{
    struct {
        uint32_t addresses[2];
        uint16_t ports[2];
    } ends;

    if (length < ETH_HLEN + IPV4_SOURCE_AT + sizeof ends ||
        load_16(frame + ETHERTYPE_AT) != ETH_P_IP)
        return 0;
    memcpy(&ends, frame + ETH_HLEN + IPV4_SOURCE_AT, sizeof ends);
    return ((uint64_t)ends.addresses[0] + ends.addresses[1]) << 17 |
           (ends.ports[0] + ends.ports[1]);
}

void foresee(struct foresight *foresight, const struct weir_engine *engine, const uint8_t *frame,
             uint32_t length)
{
    uint32_t number = foresight->shown++;
    uint64_t mark = guess_mark(frame, length);

#define SHOWN_BEFORE(steps) \
    (&foresight->frames[(number - FORESIGHT_STEP * (steps)) % FORESIGHT_SLOTS])
    *SHOWN_BEFORE(0) = (struct foreseen){0};
    /* Frames come in trains, and the first fetches the flow for all. */
    if (!mark || mark != foresight->last_mark)
        fetch_bucket(&engine->config, SHOWN_BEFORE(0), frame, length);
    foresight->last_mark = mark;
    if (SHOWN_BEFORE(1)->is_wanted)
        fetch_flow(&engine->config, SHOWN_BEFORE(1));
    if (SHOWN_BEFORE(2)->handle)
        fetch_blocks(&engine->config, SHOWN_BEFORE(2));
#undef SHOWN_BEFORE
}
