#include "host_fullmatch/protocols/dns/message.h"

#include <string.h>

#define POINTER 0xc0u
#define LONGEST_LABEL 63u

/* Labels and pointers in one name. This also ends a loop of pointers. */
#define MOST_STEPS 256u

struct dns_header dns_read_header(struct reader *reader)
{
    struct dns_header header;

    header.id = read_number(reader, 2);
    header.flags = read_number(reader, 2);
    header.records = header.questions = read_number(reader, 2);
    for (unsigned section = 1; section < 4; section++)
        header.records += read_number(reader, 2);
    return header;
}

bool dns_is_plausible(struct dns_header header, uint32_t length)
{
    return DNS_HEADER_SIZE + 2 * header.records <= length;
}

static uint32_t add_label(uint8_t *name, uint32_t length, struct bytes label)
{
    if (length > 0)
        name[length++] = '.';
    memcpy(name + length, label.data, label.length);
    length += label.length;
    return length < DNS_LONGEST_NAME ? length : DNS_LONGEST_NAME;
}

static bool read_name(struct reader *reader, struct bytes message, uint8_t *room, uint32_t *length)
{
    struct reader elsewhere;
    struct reader *at = reader;

    for (unsigned step = 0; step < MOST_STEPS; step++) {
        uint32_t first = at->rest.length > 0 ? read_number(at, 1) : 0;

        if (first == 0)
            return true;
        if (first <= LONGEST_LABEL) {
            *length = add_label(room, *length, read_bytes(at, first));
            if (at->has_failed)
                return false;
            continue;
        }
        uint32_t target = (first & ~POINTER) << 8 | read_number(at, 1);
        if (first < POINTER || at->has_failed || target > message.length)
            return false;
        elsewhere = (struct reader){.rest = bytes_after(message, target)};
        at = &elsewhere;
    }
    /* After a pointer it is at least known where the next field begins. */
    return at != reader;
}

bool dns_read_question(struct reader *reader, struct bytes message, uint8_t *room,
                       struct dns_question *question)
{
    question->name = (struct bytes){room, 0};
    if (!read_name(reader, message, room, &question->name.length))
        return false;
    question->type = read_number(reader, 2);
    read_bytes(reader, 2); /* The class. */
    return !reader->has_failed;
}
