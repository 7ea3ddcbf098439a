#include "host_fullmatch/output/fast_log.h"

#include <rte_common.h>

#include "host_fullmatch/output/ip_protocols.h"

/* The characters that steer a terminal, end a line, or hide or reorder text, in UTF-8. */
static const struct {
    uint32_t size;
    uint32_t first;
    uint32_t last;
} CONTROLS[] = {
    {1, 0x00, 0x1f},         {1, 0x7f, 0x7f},         {2, 0xc280, 0xc29f},     {2, 0xd89c, 0xd89c},
    {3, 0xe2808b, 0xe2808f}, {3, 0xe280a8, 0xe280ae}, {3, 0xe281a0, 0xe281af},
};

/* The size of the control character that `bytes` begins with, or 0. */
static uint32_t control_size(const uint8_t *bytes, uint32_t count)
{
    for (size_t i = 0; i < RTE_DIM(CONTROLS) && CONTROLS[i].size <= count; i++) {
        uint64_t character = read_big_endian(bytes, CONTROLS[i].size);
        if (CONTROLS[i].first <= character && character <= CONTROLS[i].last)
            return CONTROLS[i].size;
    }
    return 0;
}

static void add_harmless(struct text *text, const struct db_image *db, struct weir_span span)
{
    const uint8_t *bytes = db->byte + span.first;
    for (uint32_t at = 0; at < span.count;) {
        uint32_t to_escape = control_size(bytes + at, span.count - at);
        if (to_escape == 0)
            text_add_bytes(text, &bytes[at++], 1);
        for (; to_escape > 0; to_escape--) {
            text_add(text, "\\x");
            text_add_hex(text, bytes[at++], 2);
        }
    }
}

void fast_log_add_rule(struct text *text, const struct db_image *db,
                       const struct db_signature *signature)
{
    text_add(text, "[**] [");
    text_add_number(text, signature->gid);
    text_add(text, ":");
    text_add_number(text, signature->sid);
    text_add(text, ":");
    text_add_number(text, signature->rev);
    text_add(text, "] ");
    add_harmless(text, db, signature->message);
    text_add(text, " [**] [Classification: ");
    /* What Suricata prints, and so what the readers of this format know. */
    if (signature->category.count == 0)
        text_add(text, "(null)");
    add_harmless(text, db, signature->category);
    text_add(text, "] [Priority: ");
    text_add_number(text, signature->priority);
    text_add(text, "] ");
}

static void add_time(struct text *text, const struct alert *alert)
{
    ALERT_ADD_TIME(text, alert, month);
    text_add(text, "/");
    ALERT_ADD_TIME(text, alert, day);
    text_add(text, "/");
    ALERT_ADD_TIME(text, alert, year);
    text_add(text, "-");
    ALERT_ADD_TIME(text, alert, time_of_day);
    ALERT_ADD_TIME(text, alert, microseconds);
}

static void add_protocol(struct text *text, uint8_t protocol)
{
    const char *name = ip_protocol_name(protocol);
    text_add(text, name ? name : "PROTO:");
    if (!name)
        text_add_padded(text, protocol, 3);
}

void fast_log_add_line(struct text *text, const struct alert *alert, const struct text *rule)
{
    add_time(text, alert);
    text_add(text, "  ");
    if (alert->is_denied)
        text_add(text, alert->is_blocked ? "[Drop] " : "[wDrop] ");
    text_append(text, rule);
    text_add(text, "{");
    add_protocol(text, alert->suspect->header.protocol);
    text_add(text, "} ");
    alert_add_address(text, alert, &alert->source);
    text_add(text, ":");
    text_add_number(text, alert->is_icmp ? alert->icmp_type : alert->source.port);
    text_add(text, " -> ");
    alert_add_address(text, alert, &alert->destination);
    text_add(text, ":");
    text_add_number(text, alert->is_icmp ? alert->icmp_code : alert->destination.port);
    text_add(text, "\n");
}
