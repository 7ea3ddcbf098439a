#include "host_fullmatch/keywords/fields.h"

#include <netinet/icmp6.h>
#include <netinet/in.h>
#include <netinet/ip_icmp.h>
#include <netinet/tcp.h>

#define IPV6_HEADER_BYTES 40

/* Of the IPv4 and the TCP header alike, whose options also share one format. */
#define FIXED_HEADER_BYTES 20
#define OPTION_END 0
#define OPTION_NOP 1

struct options {
    const uint8_t *next;
    const uint8_t *end;
};

static struct options options_of(const struct suspect *suspect, uint32_t offset, uint32_t words)
{
    uint32_t end = offset + 4 * words;
    return (struct options){
        suspect->frame + offset + FIXED_HEADER_BYTES,
        suspect->frame + (end < suspect->frame_length ? end : suspect->frame_length),
    };
}

/* The next option that is whole, or NULL. */
static const uint8_t *take_option(struct options *options)
{
    const uint8_t *option = options->next;
    ptrdiff_t left = options->end - option;
    if (left < 1)
        return NULL;
    if (option[0] == OPTION_END)
        options->next = options->end;
    else if (option[0] == OPTION_NOP)
        options->next++;
    else if (left >= 2 && option[1] >= 2 && option[1] <= left)
        options->next += option[1];
    else
        return NULL;
    return option;
}

static int64_t ipv4_field(const struct suspect *suspect, uint32_t field)
{
    const uint8_t *ip = suspect->frame + suspect->header.l3_offset;
    switch (field) {
    case DB_FIELD_TTL:
        return ip[8];
    case DB_FIELD_TOS:
        return ip[1];
    case DB_FIELD_IP_ID:
        return read_big_endian(ip + 4, 2);
    case DB_FIELD_FRAGMENT_BITS:
        return ip[6] >> 5;
    case DB_FIELD_FRAGMENT_OFFSET:
        return (read_big_endian(ip + 6, 2) & IP_OFFMASK) * 8;
    default: {
        uint32_t numbers = 0;
        struct options options = options_of(suspect, suspect->header.l3_offset, ip[0] & 0xf);
        for (const uint8_t *option; (option = take_option(&options));)
            numbers |= 1u << IPOPT_NUMBER(option[0]);
        return numbers;
    }
    }
}

static int64_t ipv6_fragment_offset(const struct suspect *suspect)
{
    uint8_t kind = suspect->frame[suspect->header.l3_offset + 6];
    for (uint32_t at = suspect->header.l3_offset + IPV6_HEADER_BYTES;
         at + 8 <= suspect->frame_length;) {
        const uint8_t *extension = suspect->frame + at;
        if (kind == IPPROTO_FRAGMENT)
            return read_big_endian(extension + 2, 2) & ~7u;
        if (kind != IPPROTO_HOPOPTS && kind != IPPROTO_ROUTING && kind != IPPROTO_DSTOPTS)
            break;
        kind = extension[0];
        at += 8 + 8 * extension[1];
    }
    return FIELD_ABSENT;
}

static int64_t ipv6_field(const struct suspect *suspect, uint32_t field)
{
    if (field == DB_FIELD_TTL)
        return suspect->frame[suspect->header.l3_offset + 7];
    return field == DB_FIELD_FRAGMENT_OFFSET ? ipv6_fragment_offset(suspect) : FIELD_ABSENT;
}

static int64_t tcp_field(const struct suspect *suspect, uint32_t field)
{
    const uint8_t *tcp = suspect_transport(suspect, FIXED_HEADER_BYTES);
    if (!tcp || suspect->header.protocol != IPPROTO_TCP)
        return FIELD_ABSENT;
    switch (field) {
    case DB_FIELD_TCP_FLAGS:
        return tcp[13];
    case DB_FIELD_TCP_SEQUENCE:
        return read_big_endian(tcp + 4, 4);
    case DB_FIELD_TCP_ACKNOWLEDGEMENT:
        return read_big_endian(tcp + 8, 4);
    case DB_FIELD_TCP_WINDOW:
        return read_big_endian(tcp + 14, 2);
    default: {
        struct options options = options_of(suspect, suspect->header.l4_offset, tcp[12] >> 4);
        for (const uint8_t *option; (option = take_option(&options));)
            if (option[0] == TCPOPT_MAXSEG && option[1] == TCPOLEN_MAXSEG)
                return read_big_endian(option + 2, 2);
        return FIELD_ABSENT;
    }
    }
}

static bool has_id_and_sequence(bool is_icmpv6, uint8_t type)
{
    if (is_icmpv6)
        return type == ICMP6_ECHO_REQUEST || type == ICMP6_ECHO_REPLY;
    return type == ICMP_ECHO || type == ICMP_ECHOREPLY ||
           (type >= ICMP_TIMESTAMP && type <= ICMP_ADDRESSREPLY);
}

static int64_t icmp_field(const struct suspect *suspect, uint32_t field)
{
    bool is_in_first_word = field == DB_FIELD_ICMP_TYPE || field == DB_FIELD_ICMP_CODE;
    const uint8_t *icmp = suspect_transport(suspect, is_in_first_word ? 4 : 8);
    if (!icmp || suspect_protocol(suspect) != DB_PROTOCOL_ICMP)
        return FIELD_ABSENT;
    if (is_in_first_word)
        return icmp[field == DB_FIELD_ICMP_CODE];

    bool is_icmpv6 = suspect->header.protocol == IPPROTO_ICMPV6;
    if (field == DB_FIELD_ICMPV6_MTU && is_icmpv6 && icmp[0] == ICMP6_PACKET_TOO_BIG)
        return read_big_endian(icmp + 4, 4);
    if (field != DB_FIELD_ICMPV6_MTU && has_id_and_sequence(is_icmpv6, icmp[0]))
        return read_big_endian(icmp + (field == DB_FIELD_ICMP_ID ? 4 : 6), 2);
    return FIELD_ABSENT;
}

int64_t field_value(const struct suspect *suspect, uint32_t field)
{
    const struct weir_host *header = &suspect->header;
    if (suspect->frame_length == 0 && field != DB_FIELD_CLIENT_SIZE &&
        field != DB_FIELD_SERVER_SIZE)
        return FIELD_ABSENT;
    switch (field) {
    case DB_FIELD_PAYLOAD_SIZE:
        return header->payload_length;
    case DB_FIELD_IP_PROTOCOL:
        return header->protocol;
    case DB_FIELD_SAME_ADDRESS:
        return suspect->source.upper == suspect->destination.upper &&
               suspect->source.lower == suspect->destination.lower;
    case DB_FIELD_TTL:
    case DB_FIELD_TOS:
    case DB_FIELD_IP_ID:
    case DB_FIELD_FRAGMENT_BITS:
    case DB_FIELD_FRAGMENT_OFFSET:
    case DB_FIELD_IP_OPTIONS:
        return suspect_is(suspect, WEIR_FACT_IPV6) ? ipv6_field(suspect, field)
                                                   : ipv4_field(suspect, field);
    case DB_FIELD_TCP_FLAGS:
    case DB_FIELD_TCP_SEQUENCE:
    case DB_FIELD_TCP_ACKNOWLEDGEMENT:
    case DB_FIELD_TCP_WINDOW:
    case DB_FIELD_TCP_MSS:
        return tcp_field(suspect, field);
    case DB_FIELD_CLIENT_SIZE:
    case DB_FIELD_SERVER_SIZE:
        if (!suspect_is(suspect, WEIR_FACT_HAS_STREAM))
            return FIELD_ABSENT;
        return field == DB_FIELD_CLIENT_SIZE ? header->client_size : header->server_size;
    default:
        return icmp_field(suspect, field);
    }
}

static bool holds_for(const struct db_field_test *test, const struct suspect *suspect,
                      uint32_t field)
{
    int64_t value = field_value(suspect, field);
    uint32_t masked = value & test->mask;
    return value != FIELD_ABSENT && (test->low <= masked && masked <= test->high) != test->negated;
}

bool fields_hold(const struct db_image *db, struct weir_span tests, const struct suspect *suspect)
{
    DB_EACH (test, db, field_test, tests) {
        bool holds = test->field == DB_FIELD_EITHER_SIZE
                         ? holds_for(test, suspect, DB_FIELD_CLIENT_SIZE) ||
                               holds_for(test, suspect, DB_FIELD_SERVER_SIZE)
                         : holds_for(test, suspect, test->field);
        if (!holds)
            return false;
    }
    return true;
}
