/* The header and the questions of a DNS message. */
#ifndef WEIR_HOST_DNS_MESSAGE_H
#define WEIR_HOST_DNS_MESSAGE_H

#include "host_fullmatch/protocols/reader.h"

#define DNS_HEADER_SIZE 12u
#define DNS_IS_RESPONSE 0x8000u

/* A name is cut here. It needs room for one more label while it is put together. */
#define DNS_LONGEST_NAME 1025u
#define DNS_NAME_ROOM (DNS_LONGEST_NAME + 64u)

struct dns_header {
    uint16_t id;
    uint16_t flags;
    uint16_t questions;
    uint32_t records; /* Of all four sections. */
};

struct dns_question {
    struct bytes name;
    uint16_t type;
};

struct dns_header dns_read_header(struct reader *reader);

/* Whether a message of that length could hold the records that its header claims. */
bool dns_is_plausible(struct dns_header header, uint32_t length);

static inline uint8_t dns_opcode(struct dns_header header)
{
    return header.flags >> 11 & 15;
}

/* Writes the dotted name to `room`, of DNS_NAME_ROOM bytes. False if the question is malformed. */
bool dns_read_question(struct reader *reader, struct bytes message, uint8_t *room,
                       struct dns_question *question);

/* Adds "dns" to an EVE alert. */
void dns_describe_message(struct bytes message, unsigned direction, uint64_t id, json_t *event);

#endif
