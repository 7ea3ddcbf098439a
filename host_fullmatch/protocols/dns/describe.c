/* A DNS message in an EVE alert. */
#include <rte_common.h>

#include "host_fullmatch/protocols/dns/message.h"
#include "host_fullmatch/protocols/json_text.h"

#define MOST_DESCRIBED_QUESTIONS 16u
#define RESERVED_FLAG 0x40u

static const char *const TYPES[] = {
    [1] = "A",           [2] = "NS",     [4] = "MF",      [5] = "CNAME",   [6] = "SOA",
    [7] = "MB",          [8] = "MG",     [9] = "MR",      [10] = "NULL",   [11] = "WKS",
    [12] = "PTR",        [13] = "HINFO", [14] = "MINFO",  [15] = "MX",     [16] = "TXT",
    [17] = "RP",         [18] = "AFSDB", [19] = "X25",    [20] = "ISDN",   [21] = "RT",
    [22] = "NSAP",       [24] = "SIG",   [25] = "KEY",    [26] = "PX",     [27] = "GPOS",
    [28] = "AAAA",       [29] = "LOC",   [30] = "NXT",    [33] = "SRV",    [34] = "ATMA",
    [35] = "NAPTR",      [36] = "KX",    [37] = "CERT",   [38] = "A6",     [39] = "DNAME",
    [41] = "OPT",        [42] = "APL",   [43] = "DS",     [44] = "SSHFP",  [45] = "IPSECKEY",
    [46] = "RRSIG",      [47] = "NSEC",  [48] = "DNSKEY", [49] = "DHCID",  [50] = "NSEC3",
    [51] = "NSEC3PARAM", [52] = "TLSA",  [55] = "HIP",    [59] = "CDS",    [65] = "HTTPS",
    [99] = "SPF",        [249] = "TKEY", [250] = "TSIG",  [254] = "MAILA", [255] = "ANY",
    [256] = "URI",
};

static const char *const RESULTS[] = {
    "NOERROR",  "FORMERR", "SERVFAIL", "NXDOMAIN", "NOTIMP",  "REFUSED",
    "YXDOMAIN", "YXRRSET", "NXRRSET",  "NOTAUTH",  "NOTZONE",
};

static json_t *name_or_number(const char *const *names, size_t count, unsigned number)
{
    return number < count && names[number] ? json_string(names[number])
                                           : json_sprintf("%u", number);
}

static bool add_question(json_t *object, struct reader *reader, struct bytes message)
{
    uint8_t room[DNS_NAME_ROOM];
    struct dns_question question;

    if (!dns_read_question(reader, message, room, &question))
        return false;
    json_add_text(object, "rrname", question.name);
    json_object_set_new(object, "rrtype", name_or_number(TYPES, RTE_DIM(TYPES), question.type));
    return true;
}

static json_t *queries(struct dns_header header, struct reader *reader, struct bytes message,
                       uint64_t id)
{
    json_t *all = json_array();

    for (unsigned i = 0; i < header.questions && i < MOST_DESCRIBED_QUESTIONS; i++) {
        json_t *query = json_pack("{sssi}", "type", "query", "id", header.id);

        if (!add_question(query, reader, message)) {
            json_decref(query);
            break;
        }
        json_object_set_new(query, "tx_id", json_integer(id));
        if (header.flags & RESERVED_FLAG)
            json_object_set_new(query, "z", json_true());
        json_object_set_new(query, "opcode", json_integer(dns_opcode(header)));
        json_array_append_new(all, query);
    }
    return all;
}

static json_t *answer(struct dns_header header, struct reader *reader, struct bytes message)
{
    static const char *const flags[] = {
        [15] = "qr", [10] = "aa", [9] = "tc", [8] = "rd", [7] = "ra", [6] = "z"};
    json_t *object = json_pack("{sisssi}", "version", 2, "type", "answer", "id", header.id);

    json_object_set_new(object, "flags", json_sprintf("%x", header.flags));
    for (unsigned bit = RTE_DIM(flags); bit-- > 0;) {
        if (flags[bit] && header.flags >> bit & 1)
            json_object_set_new(object, flags[bit], json_true());
    }
    json_object_set_new(object, "opcode", json_integer(dns_opcode(header)));
    if (header.questions > 0)
        add_question(object, reader, message);
    json_object_set_new(object, "rcode",
                        name_or_number(RESULTS, RTE_DIM(RESULTS), header.flags & 15));
    return object;
}

void dns_describe_message(struct bytes message, unsigned direction, uint64_t id, json_t *event)
{
    struct reader reader = {.rest = message};
    struct dns_header header = dns_read_header(&reader);
    json_t *dns = json_pack("{si}", "version", 2);

    if (direction == 1)
        json_object_set_new(dns, "answer", answer(header, &reader, message));
    else if (header.questions > 0)
        json_object_set_new(dns, "query", queries(header, &reader, message, id));
    json_object_set_new(event, "dns", dns);
}
