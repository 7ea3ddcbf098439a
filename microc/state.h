/* All that the extern remembers. Zeroed memory is a valid, empty state.
 *
 * Stream positions are TCP sequence numbers, so they are compared by subtraction. */
#ifndef WEIR_MICROC_STATE_H
#define WEIR_MICROC_STATE_H

#include "microc/counters.h"
#include "microc/flow_key.h"
#include "microc/platform.h"

/* 0xfffffff0 is before 0x10, since 0xfffffff0 - 0x10 has its top bit set. */
#define WEIR_BEFORE(a, b) ((uint32_t)((a) - (b)) >> 31)
#define WEIR_EARLIER(a, b) (WEIR_BEFORE(a, b) ? (a) : (b))
#define WEIR_LATER(a, b) (WEIR_BEFORE(a, b) ? (b) : (a))
#define WEIR_MIN(a, b) ((a) < (b) ? (a) : (b))

#define WEIR_BLOCK_BYTES 1024u

/* A stretch of one stream, in a list sorted by position. Block 0 is none, and stays zeroed. */
struct weir_block {
    uint32_t at;
    uint32_t next;
    /* Orderly streams never touch `present`, which says which early bytes have arrived. */
    uint32_t has_early;
    uint32_t slots_used; /* Of an index: up to the last slot that names a block. */
    uint8_t bytes[WEIR_BLOCK_BYTES];
    uint32_t present[WEIR_BLOCK_BYTES / 32];
};

#define WEIR_ARMED_SLOTS 8

struct weir_armed {
    uint32_t filter;
    uint32_t until;
};

/* What the filter has seen of a stream, or of one payload. */
struct weir_watch {
    WEIR_SCAN_STATE state;
    uint32_t edition; /* Of the bank that the rest refers to. */
    uint32_t armed_count;
    /* Once the slots overflow, everything is a suspect up to here. */
    uint32_t spill_until;
    /* Literals seen since `epoch`, and in the epoch before. Together they cover the window. */
    uint32_t epoch;
    struct nic_fingerprint seen;
    struct nic_fingerprint seen_before;
    struct weir_armed armed[WEIR_ARMED_SLOTS];
};

/* What the classifiers have made of a side. */
struct weir_classified {
    uint32_t classes; /* Those that stick. */
    uint32_t last_id;
    /* The automaton with this stamp is in `state` before the stream's byte `at`. */
    uint32_t stamp;
    uint32_t state;
    uint32_t at;
};

#define WEIR_SIDE_SEEN 0x01u
#define WEIR_SIDE_OPEN 0x02u /* Its positions are known. */
#define WEIR_SIDE_SYN 0x04u  /* They are known from the handshake. */
#define WEIR_SIDE_FIN 0x08u
#define WEIR_SIDE_ACKS 0x10u /* It has acknowledged data. */
#define WEIR_SIDE_GAPPED 0x20u
#define WEIR_SIDE_BEGUN 0x40u       /* Its first byte was looked at. */
#define WEIR_SIDE_HANDED_OVER 0x80u /* That byte may begin a protocol that rules inspect. */
#define WEIR_SIDE_FOLLOWED 0x100u
#define WEIR_SIDE_SKIPPING 0x200u    /* Up to `wanted_from`. */
#define WEIR_SIDE_ENDED 0x400u       /* The parser was told of its FIN. */
#define WEIR_SIDE_JOINED 0x800u      /* It has sent an ACK without a SYN. */
#define WEIR_SIDE_ASKING 0x1000u     /* Its SYN for another start awaits an answer. */
#define WEIR_SIDE_REVISIT 0x2000u    /* It spoke before the protocol was known. */
#define WEIR_SIDE_OVERLOOKED 0x4000u /* New rules may inspect its protocol. */
#define WEIR_SIDE_OWES 0x8000u       /* The host has yet to judge it from `owed_from` on. */
#define WEIR_SIDE_DEFERRED 0x10000u  /* No parser accepts its opening, which the host lacks. */

#define WEIR_SENT_SYN(side) (!(~(side)->flags & (WEIR_SIDE_SEEN | WEIR_SIDE_SYN)))

/* The start of the stream, then those of the latest turns. */
#define WEIR_ANCHORS 5

/* One direction of a flow. Only the holder of its lock writes it; the peer reads single words. */
struct weir_side {
    uint32_t flags;
    uint32_t acknowledged; /* Of the peer's bytes. */
    uint32_t segments;     /* With new data. */
    uint32_t peer_segments;

    uint32_t floor;     /* No window begins before this. */
    uint32_t kept_from; /* Past `floor` only when the stream had to give way. */
    uint32_t edge;      /* The next byte in order. */
    uint32_t high;      /* Past `edge` when early bytes are stored. */

    uint32_t origin; /* A block begins here, so that a short stream takes only one. */
    uint32_t first_block;
    uint32_t last_block;
    uint32_t first_index; /* A second list, whose blocks say where those of the first are. */
    uint32_t block_count; /* Without the indexes. */

    uint16_t suspects;
    uint16_t verdicts;
    uint32_t pinned_from; /* While those two differ, the host may fetch from here on. */
    uint32_t asked_at;    /* When the last suspect left. */
    uint32_t owed_from;

    uint32_t edition;  /* Of the bank that its last packet met. */
    uint32_t services; /* That bank's. */

    uint32_t wanted_from; /* While it is deferred: where its first gap begins. */
    uint32_t fin_at;
    uint32_t scan; /* The block with the state of a scan in the parser's place, or 0. */

    uint32_t anchors[WEIR_ANCHORS];
    struct weir_classified classified;
    struct weir_watch watch;
};

#define WEIR_FLOW_STREAM 0x01u
#define WEIR_FLOW_ESTABLISHED 0x02u
#define WEIR_FLOW_RESET 0x04u
#define WEIR_FLOW_CLOSED 0x08u
#define WEIR_FLOW_OPENING 0x10u /* The client has yet to acknowledge the server's SYN. */
#define WEIR_FLOW_BYPASS 0x20u
#define WEIR_FLOW_FAULTY 0x40u /* Forwarded bytes escaped inspection. */
#define WEIR_FLOW_ENCRYPTED 0x80u
#define WEIR_FLOW_CALLED 0x100u   /* The client's SYN was seen. */
#define WEIR_FLOW_RIVALLED 0x200u /* So was another, with another start. */

#define WEIR_BOTH_SIDES 3u
#define WEIR_EVERY_GATE 0xffffffffu

/* Sides are in the order of the key. Writing anything but a side takes both locks. */
struct weir_flow {
    uint32_t locks;
    uint32_t serial;
    uint32_t key[WEIR_KEY_WORDS];
    uint32_t last_seen; /* Either side writes it. */

    /* From here on a restart clears everything. */
    uint32_t flags;
    uint32_t client;
    uint32_t gates;
    uint32_t gates_edition; /* Each bank numbers them anew. 0 until the first verdict. */
    uint32_t service;
    uint32_t classes;
    uint32_t match_id;
    struct weir_side sides[2];
};

#define WEIR_FLOW_CLASSES(flow) \
    ((flow)->classes | (flow)->sides[0].classified.classes | (flow)->sides[1].classified.classes)

#define WEIR_WAYS 15
#define WEIR_HANDLE_MASK 0x00ffffffu

/* A way is 8 bits of the hash above a flow's handle. They fill in order and never empty. */
struct weir_bucket {
    uint32_t lock;
    uint32_t ways[WEIR_WAYS];
};

/* The tables of one generation. Zeroed, it is empty. */
struct weir_bank {
    struct nic_image tables;
    struct classifier_image classifiers;
    /* No other load has this number. Flows record it, since a generation's 8 bits wrap. */
    uint32_t edition;
#ifdef WEIR_BANK_EXTRAS
    WEIR_BANK_EXTRAS
#endif
};

/* Set by the target before the first packet. Only the bank of the packet's generation is read, so
 * the other may change at any time. */
struct weir_config {
    struct weir_bank banks[2];
    WEIR_MEM struct weir_bucket *buckets;
    uint32_t bucket_mask;
    WEIR_MEM struct weir_flow *flows; /* One for each way, and handle 0. */
    WEIR_MEM struct weir_block *blocks;
    uint32_t block_count; /* Block 0 included. */
    uint32_t midstream;
    uint32_t trust_checksums;
    uint32_t send_everything;
    uint32_t secret[WEIR_SECRET_WORDS];
};

struct weir_engine {
    struct weir_config config;
    uint32_t flows_made;

    uint32_t pool_lock;
    uint32_t free_blocks;
    uint32_t blocks_made;
    uint32_t blocks_held;
    uint32_t blocks_early;    /* Those with `has_early`. */
    uint32_t blocks_reserved; /* What the scans of bodies may come to hold. */

    /* Hints for choosing who gives way. A stale one costs only a worse choice. */
    uint32_t heaviest_flow;
    uint32_t sweep_hand;
    uint32_t held_at_sweep;

    uint64_t stages[WEIR_STAGE_COUNT];
    uint64_t counters[WEIR_COUNTER_COUNT];
};

/* Lanes overlap, so a piece can report more hits than it has bytes. */
#define WEIR_MOST_HITS (WEIR_PIECE + WEIR_LANES * NIC_LITERAL_BYTES)

/* One for each thread; too large for local memory. Nothing in it outlives a packet. */
struct weir_scratch {
    uint32_t key[WEIR_KEY_WORDS];
    struct weir_watch watch;
    uint32_t hits[WEIR_MOST_HITS];
};

typedef WEIR_MEM struct weir_engine *weir_engine_ptr;
typedef WEIR_MEM struct weir_flow *weir_flow_ptr;
typedef WEIR_MEM struct weir_side *weir_side_ptr;
typedef WEIR_MEM struct weir_block *weir_block_ptr;
typedef WEIR_MEM struct weir_watch *weir_watch_ptr;

#endif
