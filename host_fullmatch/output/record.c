#include "host_fullmatch/output/record.h"

#include <rte_common.h>

#include "host_fullmatch/output/community_id.h"
#include "host_fullmatch/output/ip_protocols.h"
#include "host_fullmatch/protocols/session.h"

#define FIRST_VLAN_TAG_AT 12
#define VLAN_TAG_BYTES 4

/* What goes before the value of any member but an object's first. */
#define KEY(name) ",\"" name "\":"

static json_t *metadata(const struct db_image *db, struct weir_span pairs)
{
    json_t *object = json_object();
    DB_EACH (pair, db, metadata, pairs) {
        const char *key = (const char *)db->byte + pair->key.first;
        if (!json_object_getn(object, key, pair->key.count))
            json_object_setn_new(object, key, pair->key.count, json_array());
        json_array_append_new(json_object_getn(object, key, pair->key.count),
                              rule_text(db, pair->value));
    }
    return object;
}

void record_add_rule(struct text *text, const struct db_image *db,
                     const struct db_signature *signature)
{
    json_t *rule = json_object();
    json_object_set_new(rule, "gid", json_integer(signature->gid));
    json_object_set_new(rule, "signature_id", json_integer(signature->sid));
    json_object_set_new(rule, "rev", json_integer(signature->rev));
    json_object_set_new(rule, "signature", rule_text(db, signature->message));
    json_object_set_new(rule, "category", rule_text(db, signature->category));
    json_object_set_new(rule, "severity", json_integer(signature->priority));
    if (signature->metadata.count > 0)
        json_object_set_new(rule, "metadata", metadata(db, signature->metadata));
    text_add_members(text, rule);
}

static inline void put_number(struct text *text, const char *key, uint64_t number)
{
    text_add(text, key);
    text_add_number(text, number);
}

static inline void put_word(struct text *text, const char *key, const char *word)
{
    text_add(text, key);
    text_add(text, "\"");
    text_add(text, word);
    text_add(text, "\"");
}

/* Inlined, so that the lengths of the keys are constants. */
static __rte_always_inline void put_endpoint(struct text *text, const char *ip_key,
                                             const char *port_key, const struct alert *alert,
                                             const struct endpoint *endpoint)
{
    text_add(text, ip_key);
    text_add(text, "\"");
    alert_add_address(text, alert, endpoint);
    text_add(text, "\"");
    if (alert->has_ports)
        put_number(text, port_key, endpoint->port);
}

static void put_timestamp(struct text *text, const struct alert *alert)
{
    text_add(text, "\"timestamp\":\"");
    ALERT_ADD_TIME(text, alert, year);
    text_add(text, "-");
    ALERT_ADD_TIME(text, alert, month);
    text_add(text, "-");
    ALERT_ADD_TIME(text, alert, day);
    text_add(text, "T");
    ALERT_ADD_TIME(text, alert, time_of_day);
    ALERT_ADD_TIME(text, alert, microseconds);
    text_add(text, "+0000\"");
}

static void put_vlans(struct text *text, const struct suspect *suspect)
{
    uint32_t end = suspect->frame_length ? suspect->header.l3_offset : 0;
    uint32_t at = FIRST_VLAN_TAG_AT;
    for (; at + VLAN_TAG_BYTES < end; at += VLAN_TAG_BYTES) {
        uint32_t type = read_big_endian(suspect->frame + at, 2);
        if (type != 0x8100 && type != 0x88a8 && type != 0x9100)
            break;
        put_number(text, at == FIRST_VLAN_TAG_AT ? KEY("vlan") "[" : ",",
                   read_big_endian(suspect->frame + at + 2, 2) & 0xfff);
    }
    if (at > FIRST_VLAN_TAG_AT)
        text_add(text, "]");
}

static void put_protocol(struct text *text, const struct alert *alert)
{
    uint8_t protocol = alert->suspect->header.protocol;
    const char *name = ip_protocol_name(protocol);
    if (name) {
        put_word(text, KEY("proto"), name);
    } else {
        put_number(text, KEY("proto") "\"", protocol);
        text_add(text, "\"");
    }
    if (alert->is_icmp) {
        put_number(text, KEY("icmp_type"), alert->icmp_type);
        put_number(text, KEY("icmp_code"), alert->icmp_code);
    }
}

static const char *origin_of(const struct suspect *suspect)
{
    if (suspect->frame_length == 0)
        return "stream (flow timeout)";
    return suspect->origin ? suspect->origin : "wire/pcap";
}

static void put_packet(struct text *text, const struct alert *alert)
{
    const struct suspect *suspect = alert->suspect;
    put_vlans(text, suspect);
    put_endpoint(text, KEY("src_ip"), KEY("src_port"), alert, &alert->source);
    put_endpoint(text, KEY("dest_ip"), KEY("dest_port"), alert, &alert->destination);
    put_protocol(text, alert);
    put_word(text, KEY("pkt_src"), origin_of(suspect));
    /* A fragment's ports are not known. */
    if (!suspect_is(suspect, WEIR_FACT_FRAGMENT)) {
        text_add(text, KEY("community_id") "\"");
        community_id_add(text, alert);
        text_add(text, "\"");
    }
}

static void put_alert(struct text *text, const struct alert *alert, const struct text *rule)
{
    put_word(text, KEY("alert") "{\"action\":", alert->is_blocked ? "blocked" : "allowed");
    text_append(text, rule);
    if (alert->signature->target != DB_TARGET_NONE) {
        const struct endpoint *ends[] = {&alert->source, &alert->destination};
        bool is_reply = alert->signature->target == DB_TARGET_SOURCE;
        put_endpoint(text, KEY("source") "{\"ip\":", KEY("port"), alert, ends[is_reply]);
        put_endpoint(text, "}" KEY("target") "{\"ip\":", KEY("port"), alert, ends[!is_reply]);
        text_add(text, "}");
    }
    text_add(text, "}");
}

static void put_flow(struct text *text, const struct alert *alert)
{
    const struct suspect *suspect = alert->suspect;
    if (suspect->session) {
        json_t *members = json_object();
        session_describe(suspect->session, alert->transaction, members);
        text_add_members(text, members);
    }
    const struct endpoint *ends[] = {&alert->source, &alert->destination};
    unsigned direction = direction_of(&suspect->header);
    put_word(text, KEY("direction"), direction ? "to_client" : "to_server");
    put_endpoint(text, KEY("flow") "{\"src_ip\":", KEY("src_port"), alert, ends[direction]);
    put_endpoint(text, KEY("dest_ip"), KEY("dest_port"), alert, ends[!direction]);
    text_add(text, "}");
}

void record_open(struct text *text, const struct alert *alert, const struct text *rule)
{
    const struct suspect *suspect = alert->suspect;
    const struct weir_host *header = &suspect->header;
    text_add(text, "{");
    put_timestamp(text, alert);
    if (header->flow)
        put_number(text, KEY("flow_id"), alert->flow_id);
    if (suspect->frame_length && suspect->stamp.frame_number)
        put_number(text, KEY("pcap_cnt"), suspect->stamp.frame_number);
    if (alert->interface)
        text_add_member(text, "in_iface", alert->interface);
    put_word(text, KEY("event_type"), "alert");
    put_packet(text, alert);
    if (alert->transaction)
        put_number(text, KEY("tx_id"), alert->transaction->id);
    put_alert(text, alert, rule);
    if (header->flow)
        put_flow(text, alert);
}

void record_close(struct text *text, const char *verdict)
{
    put_word(text, KEY("verdict") "{\"action\":", verdict);
    text_add(text, "}}\n");
}
