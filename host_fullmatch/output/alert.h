/* One alert, and the spellings that both logs share. */
#ifndef WEIR_OUTPUT_ALERT_H
#define WEIR_OUTPUT_ALERT_H

#include "host_fullmatch/database.h"
#include "host_fullmatch/output/text.h"
#include "host_fullmatch/window.h"

struct transaction;

/* Each address is logged several times, and spelled once. */
struct spelled_address {
    char text[sizeof "0000:0000:0000:0000:0000:0000:0000:0000"];
    uint32_t length;
};

/* In UTC. No part ends in a zero byte. */
struct spelled_time {
    char year[4];
    char month[2];
    char day[2];
    char time_of_day[sizeof "HH:MM:SS." - 1];
    char microseconds[6];
};

struct alert {
    const struct db_signature *signature;
    const struct suspect *suspect;
    struct transaction *transaction; /* NULL for a raw rule. */
    bool is_denied;                  /* By the policy, or else by the rule's own action. */

    uint64_t flow_id;
    const char *interface;  /* NULL for a capture. */
    struct endpoint source; /* The suspect's, with SCTP's ports too. */
    struct endpoint destination;
    struct spelled_address addresses[2];
    bool has_ports;
    bool is_icmp;
    uint8_t icmp_type;
    uint8_t icmp_code;
    bool is_blocked;
    struct spelled_time time;
};

/* Fills in all after `is_denied`. */
void alert_complete(struct alert *alert, const struct host_group_config *config, uint32_t worker);

/* `endpoint` is the alert's own source or destination. */
void alert_add_address(struct text *text, const struct alert *alert,
                       const struct endpoint *endpoint);

#define ALERT_ADD_TIME(text, alert, part) \
    text_add_bytes(text, (alert)->time.part, sizeof(alert)->time.part)

static inline json_t *rule_text(const struct db_image *db, struct weir_span span)
{
    return json_stringn((const char *)db->byte + span.first, span.count);
}

#endif
