#include "host_fullmatch/output/alert.h"

#include <netinet/in.h>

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
    read_transport(alert);
    alert->is_blocked = alert->is_denied && suspect_is(suspect, WEIR_FACT_ENFORCED);

    time_t seconds = suspect->stamp.nanoseconds / NANOSECONDS;
    gmtime_r(&seconds, &alert->utc);
    alert->microseconds = suspect->stamp.nanoseconds % NANOSECONDS / 1000;
}

void alert_add_address(struct text *text, const struct alert *alert,
                       const struct endpoint *endpoint)
{
    if (suspect_is(alert->suspect, WEIR_FACT_IPV6)) {
        for (int shift = 112; shift >= 0; shift -= 16) {
            text_add_hex(text, (shift >= 64 ? endpoint->upper : endpoint->lower) >> shift % 64, 4);
            text_add_bytes(text, ":", shift > 0);
        }
    } else {
        for (int shift = 24; shift >= 0; shift -= 8) {
            text_add_number(text, endpoint->lower >> shift & 0xff);
            text_add_bytes(text, ".", shift > 0);
        }
    }
}

void alert_add_time_of_day(struct text *text, const struct alert *alert)
{
    text_add_padded(text, alert->utc.tm_hour, 2);
    text_add(text, ":");
    text_add_padded(text, alert->utc.tm_min, 2);
    text_add(text, ":");
    text_add_padded(text, alert->utc.tm_sec, 2);
    text_add(text, ".");
    text_add_padded(text, alert->microseconds, 6);
}
