#include "host_fullmatch/output/alert.h"

#include <netinet/in.h>
#include <time.h>

#define NANOSECONDS 1000000000u

/* JavaScript and jq hold no larger integer exactly. */
#define FLOW_ID_MASK ((UINT64_C(1) << 53) - 1)

static void read_transport(struct alert *alert)
{
    const struct suspect *suspect = alert->suspect;
    const uint8_t *transport = suspect_transport(suspect, 4);
    uint8_t protocol = suspect->header.protocol;
    alert->has_ports = suspect_is(suspect, WEIR_FACT_HAS_PORTS);
    if (transport && protocol == IPPROTO_SCTP) {
        alert->has_ports = true;
        alert->source.port = read_big_endian(transport, 2);
        alert->destination.port = read_big_endian(transport + 2, 2);
    } else if (transport && (protocol == IPPROTO_ICMP || protocol == IPPROTO_ICMPV6)) {
        alert->is_icmp = true;
        alert->icmp_type = transport[0];
        alert->icmp_code = transport[1];
    }
}

static void spell(struct spelled_address *address, const struct endpoint *endpoint, bool is_ipv6)
{
    char *at = address->text;
    if (is_ipv6) {
        for (int shift = 112; shift >= 0; shift -= 16) {
            at = put_digits(at, (shift >= 64 ? endpoint->upper : endpoint->lower) >> shift % 64, 16,
                            4);
            *at++ = ':';
        }
    } else {
        for (int shift = 24; shift >= 0; shift -= 8) {
            uint8_t byte = endpoint->lower >> shift;
            at = put_digits(at, byte, 10, count_digits(byte));
            *at++ = '.';
        }
    }
    address->length = at - 1 - address->text;
}

static void spell_time(struct spelled_time *time, uint64_t nanoseconds)
{
    /* A flood of alerts asks for the same second over and over. */
    static _Thread_local struct spelled_time second;
    static _Thread_local time_t known = -1;
    time_t seconds = (time_t)(nanoseconds / NANOSECONDS);
    if (seconds != known) {
        struct tm utc;
        strftime((char *)&second, sizeof second, "%Y%m%d%H:%M:%S.", gmtime_r(&seconds, &utc));
        known = seconds;
    }
    *time = second;
    put_digits(time->microseconds, nanoseconds % NANOSECONDS / 1000, 10, sizeof time->microseconds);
}

void alert_complete(struct alert *alert, const struct host_group_config *config, uint32_t worker)
{
    const struct suspect *suspect = alert->suspect;
    const struct weir_host *header = &suspect->header;
    uint64_t table = (uint64_t)header->flow_serial * config->workers + worker;
    alert->flow_id = (table * config->flow_handles + header->flow) & FLOW_ID_MASK;
    if (header->wire_port < config->port_count)
        alert->interface = config->port_names[header->wire_port];
    alert->source = suspect->source;
    alert->destination = suspect->destination;
    spell(&alert->addresses[0], &alert->source, suspect_is(suspect, WEIR_FACT_IPV6));
    spell(&alert->addresses[1], &alert->destination, suspect_is(suspect, WEIR_FACT_IPV6));
    read_transport(alert);
    alert->is_blocked = alert->is_denied && suspect_is(suspect, WEIR_FACT_ENFORCED);
    spell_time(&alert->time, suspect->stamp.nanoseconds);
}

void alert_add_address(struct text *text, const struct alert *alert,
                       const struct endpoint *endpoint)
{
    const struct spelled_address *address = &alert->addresses[endpoint != &alert->source];
    text_add_bytes(text, address->text, address->length);
}
