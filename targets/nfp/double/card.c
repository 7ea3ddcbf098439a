/* The firmware around the plugin: buffers, the MAC and start-up. See protocol.h.
 *
 * Usage: REPORT THREADS ISLANDS SEED MAC_CHECKS CLS_CYCLES CTM_CYCLES IMEM_CYCLES EMEM_CYCLES */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "targets/nfp/double/chip.h"
#include "targets/nfp/double/protocol.h"

/* Sheet 89: a wire frame starts 136 bytes into 1,024, so 888 are in CTM. One from the host gets
 * 512. The sheet does not say where that one starts, so it moves, also to odd offsets. */
#define WIRE_CTM_SIZE 2
#define WIRE_OFFSET 136
#define HOST_CTM_SIZE 1
#define LARGEST_HOST_OFFSET 136

/* Sheet 174, 182: 10 KiB, at an address whose low 11 bits are 0. */
static struct __attribute__((aligned(2048))) buffers {
    uint8_t mu[10240];
    uint8_t ctm[1024];
    struct pktio_meta meta;
} buffers[MOST_THREADS];

static struct thread *order[MOST_THREADS];
static uint32_t thread_count;
static bool mac_checks;
static uint64_t packet_count, split_count;

static uint32_t sum_of(const uint8_t *bytes, uint32_t length)
{
    uint32_t sum = 0;

    for (uint32_t i = 0; i < length; i++)
        sum += (uint32_t)bytes[i] << (i % 2 ? 0 : 8);
    return sum;
}

/* Sheet 174. This MAC knows no VLAN tags, options or extension headers. */
static void check_in_mac(struct pktio_meta *meta, const uint8_t *frame, uint32_t length)
{
    const uint8_t *ip = frame + 14;
    bool is_ipv4 = length >= 34 && sum_of(frame + 12, 2) == 0x0800 && ip[0] == 0x45;
    bool is_ipv6 = length >= 54 && sum_of(frame + 12, 2) == 0x86dd;

    if (!is_ipv4 && !is_ipv6)
        return;
    uint32_t header = is_ipv4 ? 20 : 40;
    uint32_t protocol = ip[is_ipv4 ? 9 : 6];
    uint32_t rest = is_ipv4 ? sum_of(ip + 2, 2) - header : sum_of(ip + 4, 2);

    meta->p_rx_ipv4_csum_present = is_ipv4;
    meta->p_rx_ipv4_csum_ok = sum_of(ip, header) % 0xffff == 0;
    if ((protocol != WEIR_PROTOCOL_TCP && protocol != WEIR_PROTOCOL_UDP) ||
        rest > length - 14 - header)
        return;
    uint32_t addresses = is_ipv4 ? sum_of(ip + 12, 8) : sum_of(ip + 8, 32);
    meta->p_rx_l4_csum_present = 1;
    meta->p_rx_l4_csum_ok = (addresses + protocol + rest + sum_of(ip + header, rest)) % 0xffff == 0;
}

static void receive(struct thread *thread)
{
    static uint8_t frame[LONGEST_PACKET];
    struct buffers *own = &buffers[thread - threads];
    struct pktio_meta *meta = &own->meta;
    bool from_host = get_word(stdin);

    thread->nanoseconds = (uint64_t)get_word(stdin) * 1000000000;
    thread->nanoseconds += get_word(stdin);
#define GET(header, field) thread->headers.header.field = get_word(stdin);
    PIF_FIELDS(GET)
    /* Sheet 124: metadata does not start at zero. */
    fill_with_garbage(&thread->headers.result, sizeof thread->headers.result);
    uint32_t length = get_word(stdin);
    REQUIRE(length <= LONGEST_PACKET, "a packet of %u bytes (sheet 262)", length);
    REQUIRE(fread(frame, 1, length, stdin) == length, "the input is cut short");

    fill_with_garbage(meta, sizeof *meta);
    meta->p_len = length;
    meta->p_isl = FIRST_ISLAND + thread->island;
    meta->p_ctm_size = from_host ? HOST_CTM_SIZE : WIRE_CTM_SIZE;
    meta->p_offset = from_host ? random_below(LARGEST_HOST_OFFSET + 1) : WIRE_OFFSET;
    uint32_t room = (256u << meta->p_ctm_size) - meta->p_offset;
    meta->p_is_split = length > room;
    meta->p_muptr = (uintptr_t)own->mu >> 11;
    if (!from_host)
        meta->p_rx_ipv4_csum_present = meta->p_rx_l4_csum_present = 0;
    if (!from_host && mac_checks)
        check_in_mac(meta, frame, length);

    thread->ctm_buffer = own->ctm;
    thread->ctm_number = meta->p_pnum;
    thread->front = own->ctm + meta->p_offset;
    thread->front_size = WEIR_MIN(length, room);
    thread->back = own->mu + meta->p_offset + thread->front_size;
    thread->back_size = length - thread->front_size;
    memcpy(thread->front, frame, thread->front_size);
    memcpy(thread->back, frame + thread->front_size, thread->back_size);
    packet_count++;
    split_count += meta->p_is_split;
}

static void inspect(void)
{
    pkt = buffers[current - threads].meta;
    /* Sheet 145: there is no match data. */
    int outcome = pif_plugin_weir_inspect((uint32_t *)&current->headers, NULL);
    REQUIRE(outcome == PIF_PLUGIN_RETURN_FORWARD, "only the P4 program may drop");
}

static void answer(const struct thread *thread)
{
#define PUT(header, field) put_word(stdout, thread->headers.header.field);
    PIF_FIELDS(PUT)
    put_word(stdout, (uint32_t)(thread->front_size + thread->back_size));
    fwrite(thread->front, 1, thread->front_size, stdout);
    fwrite(thread->back, 1, thread->back_size, stdout);
}

/* Sheet 184: any thread may get any packet. */
static void run_packets(void)
{
    uint32_t count = get_word(stdin);

    REQUIRE(count <= thread_count, "more packets than threads");
    for (uint32_t i = 0; i < count; i++) {
        uint32_t chosen = i + random_below(thread_count - i);
        struct thread *thread = order[chosen];

        order[chosen] = order[i];
        receive(order[i] = thread);
    }
    threads_run(order, count, inspect);
    for (uint32_t i = 0; i < count; i++)
        answer(order[i]);
    fflush(stdout);
}

static void write_symbol(void)
{
    char name[64] = "";
    uint32_t name_size = get_word(stdin);

    REQUIRE(name_size < sizeof name && fread(name, 1, name_size, stdin) == name_size, "a bad name");
    uint32_t offset = get_word(stdin);
    uint32_t size = get_word(stdin);
    REQUIRE(offset % 4 == 0 && size % 4 == 0, "the host writes whole words (sheet 253)");
    REQUIRE(fread(memory_of_symbol(name, offset, size), 1, size, stdin) == size,
            "the input is cut short");
}

static void report_words(FILE *json, const char *name, const void *words, size_t size)
{
    fprintf(json, ", \"%s\": [", name);
    for (size_t i = 0; i < size / 4; i++)
        fprintf(json, "%s%" PRIu32, i ? ", " : "", ((const uint32_t *)words)[i]);
    fputs("]", json);
}

static bool report(const char *path)
{
    FILE *json = fopen(path, "w");

    if (!json)
        return false;
    fprintf(json, "{\"packets\": %" PRIu64 ", \"split\": %" PRIu64 ", \"switches\": %" PRIu64 ", ",
            packet_count, split_count, threads_switches());
    memory_report(json);
    report_words(json, "firmware", &weir_firmware, sizeof weir_firmware);
    report_words(json, "engine", &weir_engine, sizeof weir_engine);
    fputs("}\n", json);
    return fclose(json) == 0;
}

int main(int count, char **arguments)
{
    uint32_t numbers[4 + REGION_COUNT];

    REQUIRE(count == 2 + 4 + REGION_COUNT, "targets/nfp/rehearsal.py starts this program");
    for (int i = 2; i < count; i++)
        numbers[i - 2] = (uint32_t)strtoul(arguments[i], NULL, 10);
    thread_count = numbers[0];
    uint32_t islands = numbers[1];
    REQUIRE(thread_count - 1 < MOST_THREADS && islands - 1 < MOST_ISLANDS, "no chip is like that");
    seed_random(numbers[2]);
    mac_checks = numbers[3];

    memory_start(islands, numbers + 4);
    threads_start(thread_count, islands);
    for (uint32_t i = 0; i < thread_count; i++)
        order[i] = &threads[i];
    /* Sheet 146: the threads need not wait for the master. */
    threads_run(order, thread_count, pif_plugin_init);
    threads_run(order, 1, pif_plugin_init_master);
    memory_forget_counts();

    for (uint32_t command; command = get_word(stdin), !feof(stdin);) {
        REQUIRE(command == COMMAND_WRITE || command == COMMAND_PACKETS, "an unknown command");
        (command == COMMAND_WRITE ? write_symbol : run_packets)();
    }
    REQUIRE(report(arguments[1]), "%s cannot be written", arguments[1]);
    return EXIT_SUCCESS;
}
