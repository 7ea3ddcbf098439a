#include "host_fullmatch/output/evidence.h"

#include <rte_common.h>

/* Holds any packet with the history before it. Only a filled gap makes a longer window. */
#define LONGEST_PAYLOAD (128u << 10)

#define LINK_TYPE_ETHERNET 1

static void add_printable(struct text *text, const uint8_t *bytes, uint32_t length)
{
    static const char ESCAPES[UINT8_MAX + 1] = {
        ['\n'] = 'n',
        ['\r'] = 'r',
        ['"'] = '"',
        ['\\'] = '\\',
    };
    char *room = text_extend(text, 2 * length);
    if (!room)
        return;
    for (uint32_t i = 0; i < length; i++) {
        if (ESCAPES[bytes[i]]) {
            *room++ = '\\';
            *room++ = ESCAPES[bytes[i]];
        } else {
            *room++ = bytes[i] >= ' ' && bytes[i] <= '~' ? bytes[i] : '.';
        }
    }
    text->length = room - text->bytes;
}

void evidence_add_payload(struct text *text, const uint8_t *bytes, uint32_t length, bool is_stream)
{
    length = RTE_MIN(length, LONGEST_PAYLOAD);
    text_add(text, ",\"payload\":\"");
    text_add_base64(text, bytes, length);
    text_add(text, "\",\"payload_printable\":\"");
    add_printable(text, bytes, length);
    text_add(text, "\",\"stream\":");
    text_add_number(text, is_stream);
}

void evidence_add_packet(struct text *text, const uint8_t *frame, uint32_t length)
{
    text_add(text, ",\"packet\":\"");
    text_add_base64(text, frame, length);
    text_add(text, "\",\"packet_info\":{\"linktype\":");
    text_add_number(text, LINK_TYPE_ETHERNET);
    text_add(text, "}");
}
