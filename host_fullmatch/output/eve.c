#include "host_fullmatch/output/eve.h"

#include <errno.h>
#include <netinet/in.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "host_fullmatch/keywords/fields.h"
#include "host_fullmatch/protocols/session.h"

#define NANOSECONDS 1000000000u
#define FIRST_VLAN_TAG_AT 12
#define VLAN_TAG_BYTES 4

/* JavaScript and jq hold no larger integer exactly. */
#define FLOW_ID_MASK ((UINT64_C(1) << 53) - 1)

struct eve {
    const struct db_image *db;
    FILE *file;
    char *path;
    uint32_t flow_handles;
    int first_error;
    uint64_t counts[]; /* For each signature. */
};

struct eve *eve_open(const struct db_image *db, const struct host_config *config,
                     char error[HOST_ERROR_SIZE])
{
    struct eve *eve = calloc(1, sizeof *eve + db->signature_count * sizeof(uint64_t));
    if (!eve)
        return NULL;
    eve->db = db;
    eve->flow_handles = config->flow_handles;
    eve->path = strdup(config->eve_path);
    eve->file = eve->path ? fopen(eve->path, "we") : NULL;
    if (!eve->file) {
        snprintf(error, HOST_ERROR_SIZE, "cannot write %s: %s", config->eve_path, strerror(errno));
        free(eve->path);
        free(eve);
        return NULL;
    }
    return eve;
}

static void note_error(struct eve *eve)
{
    if (!eve->first_error)
        eve->first_error = errno ? errno : EIO;
}

bool eve_close(struct eve *eve, char error[HOST_ERROR_SIZE])
{
    if (fclose(eve->file) != 0)
        note_error(eve);
    bool all_written = !eve->first_error;
    if (!all_written)
        snprintf(error, HOST_ERROR_SIZE, "alerts are missing from %s: %s", eve->path,
                 strerror(eve->first_error));
    free(eve->path);
    free(eve);
    return all_written;
}

static void put(json_t *object, const char *key, json_t *value)
{
    json_object_set_new_nocheck(object, key, value);
}

static json_t *text(const struct db_image *db, struct weir_span span)
{
    return json_stringn((const char *)db->byte + span.first, span.count);
}

static json_t *timestamp(uint64_t nanoseconds)
{
    time_t seconds = nanoseconds / NANOSECONDS;
    struct tm utc;
    char date[32];
    strftime(date, sizeof date, "%Y-%m-%dT%H:%M:%S", gmtime_r(&seconds, &utc));
    return json_sprintf("%s.%06u+0000", date, (unsigned)(nanoseconds % NANOSECONDS / 1000));
}

static json_t *address(const struct suspect *suspect, const struct endpoint *endpoint)
{
    if (!suspect_is(suspect, WEIR_FACT_IPV6)) {
        uint32_t v4 = endpoint->lower;
        return json_sprintf("%u.%u.%u.%u", v4 >> 24, v4 >> 16 & 0xff, v4 >> 8 & 0xff, v4 & 0xff);
    }
    uint64_t upper = endpoint->upper;
    uint64_t lower = endpoint->lower;
    return json_sprintf("%04x:%04x:%04x:%04x:%04x:%04x:%04x:%04x", (uint16_t)(upper >> 48),
                        (uint16_t)(upper >> 32), (uint16_t)(upper >> 16), (uint16_t)upper,
                        (uint16_t)(lower >> 48), (uint16_t)(lower >> 32), (uint16_t)(lower >> 16),
                        (uint16_t)lower);
}

static json_t *put_endpoint(json_t *object, const char *ip_key, const char *port_key,
                            const struct suspect *suspect, const struct endpoint *endpoint)
{
    put(object, ip_key, address(suspect, endpoint));
    if (suspect_is(suspect, WEIR_FACT_HAS_PORTS))
        put(object, port_key, json_integer(endpoint->port));
    return object;
}

static json_t *protocol_name(uint8_t protocol)
{
    static const char *const names[UINT8_MAX + 1] = {
        [IPPROTO_HOPOPTS] = "HOPOPT",
        [IPPROTO_ICMP] = "ICMP",
        [IPPROTO_IGMP] = "IGMP",
        [IPPROTO_IPIP] = "IP-in-IP",
        [IPPROTO_TCP] = "TCP",
        [IPPROTO_UDP] = "UDP",
        [IPPROTO_IPV6] = "IPv6",
        [IPPROTO_ROUTING] = "IPv6-Route",
        [IPPROTO_FRAGMENT] = "IPv6-Frag",
        [IPPROTO_GRE] = "GRE",
        [IPPROTO_ESP] = "ESP",
        [IPPROTO_AH] = "AH",
        [IPPROTO_ICMPV6] = "IPv6-ICMP",
        [IPPROTO_NONE] = "IPv6-NoNxt",
        [IPPROTO_DSTOPTS] = "IPv6-Opts",
        [IPPROTO_PIM] = "PIM",
        [IPPROTO_SCTP] = "SCTP",
    };
    return names[protocol] ? json_string(names[protocol]) : json_sprintf("%03u", protocol);
}

/* NULL for a frame without tags. */
static json_t *vlans(const struct suspect *suspect)
{
    json_t *ids = NULL;
    for (uint32_t at = FIRST_VLAN_TAG_AT; at + VLAN_TAG_BYTES < suspect->header.l3_offset;
         at += VLAN_TAG_BYTES) {
        uint32_t type = read_big_endian(suspect->frame + at, 2);
        if (type != 0x8100 && type != 0x88a8 && type != 0x9100)
            break;
        if (!ids)
            ids = json_array();
        json_array_append_new(ids,
                              json_integer(read_big_endian(suspect->frame + at + 2, 2) & 0xfff));
    }
    return ids;
}

static json_t *metadata(const struct db_image *db, struct weir_span pairs)
{
    json_t *object = json_object();
    DB_EACH (pair, db, metadata, pairs) {
        const char *key = (const char *)db->byte + pair->key.first;
        if (!json_object_getn(object, key, pair->key.count))
            json_object_setn_new(object, key, pair->key.count, json_array());
        json_array_append_new(json_object_getn(object, key, pair->key.count),
                              text(db, pair->value));
    }
    return object;
}

static json_t *alert_object(const struct db_image *db, const struct db_signature *signature,
                            const struct suspect *suspect)
{
    bool is_blocked =
        signature->action == DB_ACTION_DROP && suspect_is(suspect, WEIR_FACT_ENFORCED);
    json_t *alert = json_object();
    put(alert, "action", json_string(is_blocked ? "blocked" : "allowed"));
    put(alert, "gid", json_integer(signature->gid));
    put(alert, "signature_id", json_integer(signature->sid));
    put(alert, "rev", json_integer(signature->rev));
    put(alert, "signature", text(db, signature->message));
    put(alert, "category", text(db, signature->category));
    put(alert, "severity", json_integer(signature->priority));
    if (signature->target != DB_TARGET_NONE) {
        bool is_reply = signature->target == DB_TARGET_SOURCE;
        const struct endpoint *attacker = is_reply ? &suspect->destination : &suspect->source;
        const struct endpoint *victim = is_reply ? &suspect->source : &suspect->destination;
        put(alert, "source", put_endpoint(json_object(), "ip", "port", suspect, attacker));
        put(alert, "target", put_endpoint(json_object(), "ip", "port", suspect, victim));
    }
    if (signature->metadata.count > 0)
        put(alert, "metadata", metadata(db, signature->metadata));
    return alert;
}

static json_t *event_object(const struct eve *eve, const struct db_signature *signature,
                            const struct suspect *suspect)
{
    const struct weir_host *header = &suspect->header;
    json_t *event = json_object();
    put(event, "timestamp", timestamp(suspect->stamp.nanoseconds));
    if (header->flow) {
        uint64_t id = (uint64_t)header->flow_serial * eve->flow_handles + header->flow;
        put(event, "flow_id", json_integer(id & FLOW_ID_MASK));
    }
    if (suspect->stamp.frame_number)
        put(event, "pcap_cnt", json_integer(suspect->stamp.frame_number));
    put(event, "event_type", json_string("alert"));
    json_t *vlan_ids = vlans(suspect);
    if (vlan_ids)
        put(event, "vlan", vlan_ids);
    put_endpoint(event, "src_ip", "src_port", suspect, &suspect->source);
    put_endpoint(event, "dest_ip", "dest_port", suspect, &suspect->destination);
    put(event, "proto", protocol_name(header->protocol));
    if (field_value(suspect, DB_FIELD_ICMP_TYPE) != FIELD_ABSENT) {
        put(event, "icmp_type", json_integer(field_value(suspect, DB_FIELD_ICMP_TYPE)));
        put(event, "icmp_code", json_integer(field_value(suspect, DB_FIELD_ICMP_CODE)));
    }
    put(event, "alert", alert_object(eve->db, signature, suspect));
    if (header->flow)
        put(event, "direction", json_string(direction_of(header) ? "to_client" : "to_server"));
    return event;
}

void eve_alert(struct eve *eve, const struct db_signature *signature, const struct suspect *suspect,
               struct transaction *transaction)
{
    eve->counts[signature - eve->db->signature]++;
    json_t *event = event_object(eve, signature, suspect);
    if (suspect->session)
        session_describe(suspect->session, transaction, event);
    char *line = json_dumps(event, JSON_COMPACT);
    /* Flushed at once, for whoever follows the log. */
    if (!line || fprintf(eve->file, "%s\n", line) < 0 || fflush(eve->file) != 0)
        note_error(eve);
    free(line);
    json_decref(event);
}

struct tally {
    uint64_t count;
    const struct db_signature *signature;
};

static int by_falling_count(const void *left, const void *right)
{
    const struct tally *a = left;
    const struct tally *b = right;
    if (a->count != b->count)
        return a->count > b->count ? -1 : 1;
    return (a->signature->sid > b->signature->sid) - (a->signature->sid < b->signature->sid);
}

json_t *eve_tally(const struct eve *eve)
{
    const struct db_image *db = eve->db;
    struct tally *tallies = calloc((size_t)db->signature_count + 1, sizeof *tallies);
    if (!tallies)
        return NULL;
    size_t used = 0;
    for (uint32_t i = 0; i < db->signature_count; i++)
        if (eve->counts[i] > 0)
            tallies[used++] = (struct tally){eve->counts[i], &db->signature[i]};
    qsort(tallies, used, sizeof *tallies, by_falling_count);

    json_t *rows = json_array();
    for (size_t i = 0; i < used; i++) {
        json_t *row = json_object();
        put(row, "gid", json_integer(tallies[i].signature->gid));
        put(row, "sid", json_integer(tallies[i].signature->sid));
        put(row, "signature", text(db, tallies[i].signature->message));
        put(row, "count", json_integer(tallies[i].count));
        json_array_append_new(rows, row);
    }
    free(tallies);
    return rows;
}
