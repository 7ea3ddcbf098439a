#include "tests/microc/rig.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "targets/hosted/tables.h"

#define HEADER_BYTES 54
#define SERVER_PORT 80
#define SERVER_START 0x7ffffff0u

struct weir_engine engine;
struct settings settings;
uint32_t clock_seconds;

static struct {
    const void *start;
    size_t size;
} images[IMAGE_COUNT];
static enum mode current_mode;

static void *allocate(size_t size)
{
    void *memory = calloc(1, size ? size : 1);

    CHECK(memory);
    return memory;
}

void load_tables(const char *path)
{
    static uint32_t words[1 << 17];
    const uint32_t *next = words;
    FILE *file = fopen(path, "rb");

    CHECK(file);
    CHECK(fread(words, 1, sizeof words, file) && feof(file) && !fclose(file));
    for (int i = 0; i < IMAGE_COUNT; i++) {
        images[i].size = *next++;
        images[i].start = next;
        next += images[i].size / sizeof *next;
    }
}

void reload(enum image rules, enum image classifiers)
{
    struct weir_bank *banks = engine.config.banks;

    banks[settings.generation++ % 2] = (struct weir_bank){0};
    CHECK(!weir_bank_open(&banks[settings.generation % 2], images[rules].start, images[rules].size,
                          images[classifiers].start, images[classifiers].size));
}

void start_engine(enum mode mode, uint32_t buckets, uint32_t blocks)
{
    stop_engine();
    current_mode = mode;
    clock_seconds = 1000;
    engine.config = (struct weir_config){
        .buckets = allocate(buckets * sizeof(struct weir_bucket)),
        .bucket_mask = buckets - 1,
        .flows = allocate((buckets * WEIR_WAYS + 1) * sizeof(struct weir_flow)),
        .blocks = allocate(blocks * sizeof(struct weir_block)),
        .block_count = blocks,
        .midstream = mode == INLINE,
    };
    settings = (struct settings){
        .scope = WEIR_SCOPE_STREAMS, .signatures = 1, .final_classes = WEIR_CLASS_DROP};
    reload(ENGINE_RULES, NO_CLASSIFIERS);
}

static uint32_t list_length(uint32_t block)
{
    uint32_t length = 0;

    for (; block; block = engine.config.blocks[block].next)
        CHECK(++length <= engine.blocks_made);
    return length;
}

static uint32_t early_blocks(uint32_t block)
{
    uint32_t count = 0;

    for (; block; block = engine.config.blocks[block].next)
        count += engine.config.blocks[block].has_early;
    return count;
}

void stop_engine(void)
{
    uint32_t held = 0;
    uint32_t early = 0;

    for (uint32_t handle = 1; handle <= engine.flows_made; handle++) {
        const struct weir_flow *flow = &engine.config.flows[handle];

        CHECK(!flow->locks);
        for (int side = 0; side < 2; side++) {
            CHECK(list_length(flow->sides[side].first_block) == flow->sides[side].block_count);
            held += flow->sides[side].block_count + (flow->sides[side].scan != 0);
            held += list_length(flow->sides[side].first_index);
            early += early_blocks(flow->sides[side].first_block);
        }
    }
    CHECK(held == engine.blocks_held && early == engine.blocks_early);
    CHECK(held + list_length(engine.free_blocks) == engine.blocks_made);
    free(engine.config.buckets);
    free(engine.config.flows);
    free(engine.config.blocks);
    engine = (struct weir_engine){0};
}

static void apply_settings(struct packet *packet)
{
    struct weir_dpi_request *request = &packet->request;

    request->generation = settings.generation;
    request->scope = settings.scope;
    request->rule_set = settings.rule_set;
    request->signatures = settings.signatures;
    request->fails_open = settings.fails_open;
    request->host_state = settings.host_state;
    request->final_classes = settings.final_classes;
    if (packet->message.kind == WEIR_KIND_WIRE) {
        /* As on a card, what P4 does not set is garbage. */
        memset(&packet->message, 0xa5, sizeof packet->message);
        packet->message.kind = WEIR_KIND_WIRE;
        packet->message.generation = settings.generation;
    }
    memset(&packet->result, 0xa5, sizeof packet->result);
}

/* The two parts of the frame are allocated apart, so that a sanitizer sees a read across them. */
static void run_frame(struct packet *packet, uint8_t *bytes, uint32_t length)
{
    uint32_t front = WEIR_MIN(length, WEIR_FRAME_SPLIT);
    struct weir_frame frame = {allocate(front), allocate(length - front), length, clock_seconds,
                               packet->bad_checksum};
    struct weir_job job = {
        .engine = &engine,
        .scratch = allocate(sizeof *job.scratch),
        .frame = &frame,
        .request = &packet->request,
        .message = &packet->message,
        .result = &packet->result,
    };

    apply_settings(packet);
    memset(job.scratch, 0xa5, sizeof *job.scratch);
    memcpy(frame.front, bytes, front);
    memcpy(frame.back, bytes + front, length - front);
    weir_dpi(&job);
    memcpy(bytes, frame.front, front);
    memcpy(bytes + front, frame.back, length - front);
    free(frame.front);
    free(frame.back);
    free(job.scratch);
}

struct packet segment(const struct connection *connection, enum end sender, uint32_t offset,
                      uint32_t tcp_flags)
{
    uint16_t ports[] = {[CLIENT] = connection->client_port, [SERVER] = SERVER_PORT};

    return (struct packet){.request = {
                               .source_3 = 1 + sender,
                               .destination_3 = 2 - sender,
                               .source_port = ports[sender],
                               .destination_port = ports[!sender],
                               .tcp_sequence = connection->start[sender] + offset,
                               .tcp_acknowledgement = connection->start[!sender],
                               .tcp_flags = tcp_flags,
                               .ip_version = 4,
                               .protocol = WEIR_PROTOCOL_TCP,
                               .l3_offset = 14,
                               .l4_offset = 34,
                               .payload_offset = HEADER_BYTES,
                               .enforce = current_mode == INLINE,
                           }};
}

struct packet run_packet(struct packet packet, const void *payload, uint32_t length)
{
    uint8_t *frame = allocate(HEADER_BYTES + length);

    memcpy(frame + HEADER_BYTES, payload, length);
    run_frame(&packet, frame, HEADER_BYTES + length);
    free(frame);
    return packet;
}

struct connection connect_from(uint16_t client_port, uint32_t client_start)
{
    struct connection connection = {client_port, {client_start, SERVER_START}};

    settle(run_packet(segment(&connection, CLIENT, -1, WEIR_TCP_SYN), "", 0));
    settle(run_packet(segment(&connection, SERVER, -1, WEIR_TCP_SYN | WEIR_TCP_ACK), "", 0));
    settle(acknowledge(&connection, CLIENT, 0, 0, 0));
    return connection;
}

struct packet send_bytes(const struct connection *connection, enum end sender, uint32_t offset,
                         const void *bytes, uint32_t length)
{
    return run_packet(segment(connection, sender, offset, WEIR_TCP_ACK), bytes, length);
}

struct packet send_text(const struct connection *connection, enum end sender, uint32_t offset,
                        const char *text)
{
    return send_bytes(connection, sender, offset, text, strlen(text));
}

struct packet send_filler(const struct connection *connection, enum end sender, uint32_t offset,
                          uint32_t length)
{
    uint8_t *filler = memset(allocate(length), '.', length);
    struct packet packet = send_bytes(connection, sender, offset, filler, length);

    free(filler);
    return packet;
}

struct packet acknowledge(const struct connection *connection, enum end sender, uint32_t offset,
                          uint32_t peer_offset, uint32_t tcp_flags)
{
    struct packet packet = segment(connection, sender, offset, WEIR_TCP_ACK | tcp_flags);

    packet.request.tcp_acknowledgement += peer_offset;
    return run_packet(packet, "", 0);
}

uint8_t *fetch_window(const struct packet *suspect, uint32_t *missing)
{
    struct packet fetch = *suspect;
    uint32_t length = fetch.message.window_to - fetch.message.window_from;
    uint8_t *window = allocate(length);

    fetch.message.kind = WEIR_KIND_FETCH;
    if (length)
        run_frame(&fetch, window, length);
    CHECK(fetch.result.next == WEIR_NEXT_HOST);
    *missing = fetch.message.window_from - suspect->message.window_from;
    return window;
}

struct packet give_verdict(struct packet suspect)
{
    uint32_t length = HEADER_BYTES + suspect.message.payload_length;
    uint8_t *frame = allocate(length);

    CHECK(is_suspect(suspect));
    suspect.message.kind = WEIR_KIND_VERDICT;
    run_frame(&suspect, frame, length);
    free(frame);
    return suspect;
}

struct packet settle(struct packet packet)
{
    while (is_suspect(packet)) {
        struct weir_host *message = &packet.message;
        uint32_t missing;
        uint8_t *window = fetch_window(&packet, &missing);

        message->failed = missing != 0;
        if (memmem(window, message->window_to - message->window_from, ATTACK, strlen(ATTACK))) {
            message->match_id = message->flow_match_id = ATTACK_SID;
            message->classes = message->flow_classes = WEIR_CLASS_DROP;
        }
        free(window);
        packet = give_verdict(packet);
    }
    return packet;
}

bool is_suspect(struct packet packet)
{
    return packet.result.next == WEIR_NEXT_HOST;
}

bool is_forwarded(struct packet packet)
{
    return packet.result.next == WEIR_NEXT_POLICY &&
           !((packet.result.classes | packet.result.flow_classes) & WEIR_CLASS_DROP);
}
