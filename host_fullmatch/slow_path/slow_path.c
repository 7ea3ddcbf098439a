#include "host_fullmatch/slow_path/slow_path.h"

#include <assert.h>
#include <rte_hash_crc.h>
#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>

#include "host_fullmatch/prefetch.h"
#include "host_fullmatch/slow_path/datagram.h"
#include "host_fullmatch/slow_path/extensions.h"
#include "host_fullmatch/slow_path/message.h"
#include "host_fullmatch/slow_path/parcel.h"
#include "host_fullmatch/slow_path/tunnels.h"
#include "p4src/constants.h"
#include "targets/hosted/keyed_hash.h"

#define MOST_TUNNELS 8 /* The P4 program keeps three bits of this in a flow's key. */
#define MOST_LAYERS 32
#define MOST_OFFERS 65536
#define BUCKETS (1u << 18)
#define KEY_WORDS RTE_ALIGN_CEIL(sizeof(struct datagram_key) / 4, 2)
#define SECOND UINT64_C(1000000000)
#define TIMEOUT_NANOSECONDS (60 * SECOND)
#define LONGEST_REASSEMBLY_SECONDS 120 /* At a receiver, by RFC 1122. */

/* A datagram that waits for fragments. */
struct waiting {
    LIST_ENTRY(waiting) by_key;
    struct datagram_key key;
    TAILQ_ENTRY(waiting) by_age;
    uint64_t last_seen;
    size_t bytes;
    struct parcel parcel;
    struct datagram datagram;
};

/* A packet that waits for its outcome. */
struct offer {
    uint32_t number; /* 0 in a free slot. */
    uint64_t made;
    struct parcel parcel;
};

struct slow_path {
    const struct host_config *config;
    struct counters *counters;
    uint64_t now;
    struct allowance *memory;

    /* Without the secret, a sender cannot choose keys that share a bucket. */
    uint32_t secret[KEY_WORDS + 2];
    LIST_HEAD(bucket, waiting) waiting_by_key[BUCKETS];
    TAILQ_HEAD(, waiting) waiting_by_age;
    /* Inline, until which second a receiver may hold a part of a datagram with a key of this hash,
     * and would join it to the next. No flood can make this forget. */
    uint32_t remnants_until[BUCKETS];

    /* A ring. The numbers after `offers_closed`, up to `offers_made`, may be open. */
    uint32_t offers_closed;
    uint32_t offers_made;
    struct offer offers[MOST_OFFERS];

    uint8_t frame[LARGEST_OFFER];
};

struct slow_path *slow_path_open(const struct host_config *config, struct counters *counters)
{
    struct slow_path *path = calloc(1, sizeof *path);
    if (path) {
        path->config = config;
        path->counters = counters;
        path->memory = &counters->memory.fragments;
        arc4random_buf(path->secret, sizeof path->secret);
        TAILQ_INIT(&path->waiting_by_age);
    }
    return path;
}

/* For a parcel that cannot be inspected to the end. Inline, it is dropped. */
static void give_up(struct slow_path *path, struct parcel *parcel, uint64_t *cause)
{
    ++*cause;
    if (parcel->is_enforced)
        parcel_note_outcome(parcel, WEIR_OUTCOME_FAULT);
    parcel_settle(parcel, path->config);
}

static bool has_timed_out(const struct slow_path *path, uint64_t since)
{
    return path->now > since && path->now - since > TIMEOUT_NANOSECONDS;
}

static bool find_packet(struct packet *packet, const struct parcel *parcel, const uint8_t *frame,
                        uint32_t length)
{
    /* Only a tap has frames that were cut short, and nothing says by how much. */
    struct rest rest = {frame, length, parcel->is_enforced ? 0 : LARGEST_IP_LENGTH};

    *packet = (struct packet){0};
    return packet_find(packet, ETHERTYPE_ETHERNET, rest);
}

/* Offers */

static struct offer *open_offer(struct slow_path *path, uint32_t number)
{
    struct offer *offer = &path->offers[number % MOST_OFFERS];
    return number != 0 && offer->number == number ? offer : NULL;
}

const char *slow_path_origin(struct slow_path *path, uint32_t parcel)
{
    const struct offer *offer = open_offer(path, parcel);
    return offer ? offer->parcel.origin : NULL;
}

static struct parcel close_offer(struct slow_path *path, struct offer *offer)
{
    offer->number = 0;
    allowance_change(path->memory, offer->parcel.held_bytes, 0);
    return offer->parcel;
}

static struct offer *oldest_offer(struct slow_path *path)
{
    for (; path->offers_closed != path->offers_made; path->offers_closed++) {
        struct offer *offer = open_offer(path, path->offers_closed + 1);
        if (offer)
            return offer;
    }
    return NULL;
}

static void abandon_offer(struct slow_path *path, struct offer *offer)
{
    struct parcel parcel = close_offer(path, offer);
    give_up(path, &parcel, &path->counters->offers_lost);
}

static void send_offer(struct slow_path *path, const struct offer *offer, uint32_t length)
{
    struct weir_host message = {
        .kind = WEIR_KIND_OFFER,
        .wire_port = offer->parcel.wire_port,
        .parcel = offer->number,
        .tunnels = offer->parcel.tunnels,
    };
    struct packet packet;
    struct transport transport;

    if (find_packet(&packet, &offer->parcel, path->frame, length) &&
        transport_find(&transport, &packet) &&
        extensions_fit_parser(&packet, &transport, path->config->longest_chain)) {
        message.l4_offset = transport.rest.bytes - path->frame;
        message.protocol = *transport.protocol;
    }
    message_send(path->config, &message, path->frame, length);
}

/* Offers the frame that has been written, up to `end`. */
static void make_offer(struct slow_path *path, struct parcel *parcel, const uint8_t *end)
{
    uint32_t length = end - path->frame;
    if (++parcel->layers > MOST_LAYERS) {
        give_up(path, parcel, &path->counters->nested_too_deep);
        return;
    }
    if (length > path->config->largest_body) {
        give_up(path, parcel, &path->counters->offers_too_long);
        return;
    }

    path->offers_made += path->offers_made == UINT32_MAX ? 2 : 1;
    struct offer *offer = &path->offers[path->offers_made % MOST_OFFERS];
    if (offer->number)
        abandon_offer(path, offer);
    *offer = (struct offer){path->offers_made, path->now, *parcel};
    allowance_change(path->memory, 0, parcel->held_bytes);
    path->counters->offers++;
    send_offer(path, offer, length);
}

/* Fragments */

static struct bucket *bucket_of(struct slow_path *path, const struct datagram_key *key)
{
    uint32_t words[KEY_WORDS] = {0};

    memcpy(words, key, sizeof *key);
    return &path->waiting_by_key[keyed_hash(words, KEY_WORDS, path->secret) % BUCKETS];
}

/* Finds or makes the key's datagram, as the youngest. NULL when out of memory. */
static struct waiting *touch_waiting(struct slow_path *path, const struct datagram_key *key)
{
    struct bucket *bucket = bucket_of(path, key);
    struct waiting *waiting = LIST_FIRST(bucket);

    while (waiting && memcmp(&waiting->key, key, sizeof *key) != 0)
        waiting = LIST_NEXT(waiting, by_key);
    if (waiting) {
        TAILQ_REMOVE(&path->waiting_by_age, waiting, by_age);
    } else {
        waiting = malloc(sizeof *waiting);
        if (!waiting)
            return NULL;
        memset(waiting, 0, offsetof(struct waiting, datagram.is_present));
        waiting->key = *key;
        LIST_INSERT_HEAD(bucket, waiting, by_key);
    }
    waiting->last_seen = path->now;
    TAILQ_INSERT_TAIL(&path->waiting_by_age, waiting, by_age);
    return waiting;
}

static struct parcel close_waiting(struct slow_path *path, struct waiting *waiting)
{
    struct parcel parcel = waiting->parcel;

    LIST_REMOVE(waiting, by_key);
    TAILQ_REMOVE(&path->waiting_by_age, waiting, by_age);
    assert(TAILQ_FIRST(&path->waiting_by_age) != waiting);
    allowance_change(path->memory, waiting->bytes, 0);
    datagram_free(&waiting->datagram);
    free(waiting);
    return parcel;
}

static void abandon_waiting(struct slow_path *path, struct waiting *waiting, uint64_t *cause)
{
    struct parcel parcel = close_waiting(path, waiting);
    give_up(path, &parcel, cause);
}

/* Whether a receiver may mix the datagram with an earlier one. If not, notes what it may leave. */
static bool may_meet_remnant(struct slow_path *path, const struct waiting *waiting)
{
    /* This hash decides what is dropped, so it has no secret, and runs repeat exactly. */
    uint32_t hash = rte_hash_crc(&waiting->key, sizeof waiting->key, 0);
    uint32_t *until = &path->remnants_until[hash % BUCKETS];
    uint32_t now = path->now / SECOND;

    if (now < *until)
        return true;
    if (waiting->datagram.is_uneven)
        *until = now + LONGEST_REASSEMBLY_SECONDS + 1;
    return false;
}

static void rebuild(struct slow_path *path, struct waiting *waiting)
{
    const uint8_t *end = datagram_write(&waiting->datagram, path->frame);
    bool is_ambiguous = waiting->datagram.is_ambiguous ||
                        (waiting->parcel.is_enforced && may_meet_remnant(path, waiting));
    struct parcel parcel = close_waiting(path, waiting);

    if (!end) {
        give_up(path, &parcel, &path->counters->malformed_layers);
    } else if (is_ambiguous && parcel.is_enforced) {
        give_up(path, &parcel, &path->counters->datagrams_ambiguous);
    } else {
        path->counters->datagrams_ambiguous += is_ambiguous;
        path->counters->datagrams_rebuilt++;
        parcel.origin = "defrag";
        make_offer(path, &parcel, end);
    }
}

static void hold_fragment(struct slow_path *path, struct parcel *parcel,
                          const struct packet *packet)
{
    struct fragment fragment;
    if (!fragment_read(&fragment, packet, parcel->tunnels)) {
        give_up(path, parcel, &path->counters->malformed_layers);
        return;
    }
    struct waiting *waiting = touch_waiting(path, &fragment.key);
    if (!waiting || !datagram_add(&waiting->datagram, &fragment)) {
        give_up(path, parcel, &path->counters->out_of_memory);
        return;
    }
    parcel_join(&waiting->parcel, parcel);
    size_t bytes = sizeof *waiting + waiting->datagram.piece_bytes + waiting->parcel.held_bytes;
    allowance_change(path->memory, waiting->bytes, bytes);
    waiting->bytes = bytes;
    if (datagram_is_complete(&waiting->datagram))
        rebuild(path, waiting);
}

/* Wrappers and tunnels */

static void unwrap(struct slow_path *path, struct parcel *parcel, const struct packet *packet,
                   const uint8_t *frame)
{
    bool has_plain_link =
        packet->ip.bytes - frame == ETHERNET_BYTES + packet->tag_count * TAG_BYTES;
    struct transport transport;

    if (has_plain_link && !transport_find(&transport, packet))
        give_up(path, parcel, &path->counters->malformed_layers);
    else if (has_plain_link &&
             !extensions_fit_parser(packet, &transport, path->config->longest_chain))
        make_offer(path, parcel, extensions_strip(packet, &transport, path->frame));
    else
        make_offer(path, parcel, packet_write(packet, path->frame));
}

static void enter_tunnel(struct slow_path *path, struct parcel *parcel, const struct packet *outer)
{
    struct packet inner;

    parcel->origin = tunnel_open(outer, &inner);
    if (!parcel->origin) {
        path->counters->nothing_inside++;
        parcel_settle(parcel, path->config);
    } else if (++parcel->tunnels > MOST_TUNNELS) {
        give_up(path, parcel, &path->counters->nested_too_deep);
    } else {
        path->counters->tunnels_opened++;
        make_offer(path, parcel, packet_write(&inner, path->frame));
    }
}

static void open_layer(struct slow_path *path, struct parcel *parcel, uint8_t layer,
                       const uint8_t *frame, uint32_t length)
{
    struct packet packet;

    if (layer == WEIR_LAYER_NONE) {
        parcel_settle(parcel, path->config);
    } else if (!find_packet(&packet, parcel, frame, length)) {
        path->counters->nothing_inside++;
        parcel_settle(parcel, path->config);
    } else if (layer == WEIR_LAYER_FRAGMENT) {
        hold_fragment(path, parcel, &packet);
    } else if (layer == WEIR_LAYER_TUNNEL) {
        enter_tunnel(path, parcel, &packet);
    } else {
        unwrap(path, parcel, &packet, frame);
    }
}

/* What the next frame can add: itself, its piece of a datagram, and that datagram's state. */
static bool is_crowded(const struct slow_path *path)
{
    return !allowance_admits(path->memory, 0,
                             2 * (size_t)LARGEST_OFFER + 2 * sizeof(struct waiting));
}

/* In a flood each fragment evicts one datagram, which has long left the cache. */
static void evict(struct slow_path *path, struct waiting *oldest)
{
    const struct waiting *next = TAILQ_NEXT(oldest, by_age);

    abandon_waiting(path, oldest, &path->counters->datagrams_evicted);
    if (!next)
        return;
    __builtin_prefetch(next->by_key.le_prev, 1);
    __builtin_prefetch(next->datagram.first_piece, 1);
    const struct waiting *after = TAILQ_NEXT(next, by_age);
    if (after)
        prefetch_bytes(after, offsetof(struct waiting, datagram.is_present) + 1);
}

static void keep_limits(struct slow_path *path)
{
    struct counters *counters = path->counters;
    struct waiting *waiting;
    struct offer *offer;

    while ((waiting = TAILQ_FIRST(&path->waiting_by_age)) &&
           has_timed_out(path, waiting->last_seen))
        abandon_waiting(path, waiting, &counters->datagrams_incomplete);
    while ((waiting = TAILQ_FIRST(&path->waiting_by_age)) && is_crowded(path))
        evict(path, waiting);
    while ((offer = oldest_offer(path)) && (has_timed_out(path, offer->made) || is_crowded(path)))
        abandon_offer(path, offer);
}

void slow_path_tick(struct slow_path *path, uint64_t nanoseconds)
{
    path->now = nanoseconds;
    keep_limits(path);
}

void slow_path_take_judged(struct slow_path *path, const struct weir_host *judged,
                           const uint8_t *frame, uint32_t length, uint64_t nanoseconds)
{
    struct parcel parcel;

    slow_path_tick(path, nanoseconds);
    if (judged->parcel) {
        struct offer *offer = open_offer(path, judged->parcel);
        if (!offer) {
            path->counters->stray_replies++;
            return;
        }
        parcel = close_offer(path, offer);
    } else if (!parcel_start(&parcel, path->config, judged, frame, length)) {
        give_up(path, &parcel, &path->counters->out_of_memory);
        return;
    }
    parcel_note_judgement(&parcel, judged);
    open_layer(path, &parcel, judged->layer, frame, length);
}

void slow_path_flush(struct slow_path *path)
{
    for (struct waiting *waiting; (waiting = TAILQ_FIRST(&path->waiting_by_age));)
        abandon_waiting(path, waiting, &path->counters->datagrams_incomplete);
    for (struct offer *offer; (offer = oldest_offer(path));)
        abandon_offer(path, offer);
}

void slow_path_close(struct slow_path *path)
{
    if (path)
        slow_path_flush(path);
    free(path);
}
