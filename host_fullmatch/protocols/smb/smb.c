/* Recognises SMB 1, 2 and 3 inside NetBIOS session messages. */
#include "host_fullmatch/protocols/smb/smb.h"

#include "host_fullmatch/protocols/reader.h"

#define NETBIOS_PORT 139
#define SMB_PORT 445

#define SMB_1 0xff534d42u
#define SMB_2 0xfe534d42u
#define SMB_3_ENCRYPTED 0xfd534d42u

enum netbios_type {
    SESSION_MESSAGE = 0x00,
    SESSION_REQUEST = 0x81,
    KEEP_ALIVE = 0x85,
};

static bool is_usual_port(uint16_t port)
{
    return port == NETBIOS_PORT || port == SMB_PORT;
}

/* The reader is just past the protocol's mark. */
static bool is_response(struct reader *reader, uint32_t mark)
{
    read_bytes(reader, mark == SMB_1 ? 5 : 12);
    return read_number(reader, 1) & (mark == SMB_1 ? 0x80 : 0x01);
}

static enum detection detect(const struct opening *opening)
{
    struct reader reader = {.rest = opening->bytes};
    uint32_t type = read_number(&reader, 1);

    if (opening->is_datagram)
        return DETECTED_NOT;
    while (type >= SESSION_REQUEST && type <= KEEP_ALIVE) {
        uint32_t length = read_number(&reader, 3);

        if (length > UINT8_MAX)
            return DETECTED_NOT;
        read_bytes(&reader, length);
        type = read_number(&reader, 1);
    }
    if (type != SESSION_MESSAGE)
        return DETECTED_NOT;

    read_bytes(&reader, 3);
    uint32_t mark = read_number(&reader, 4);
    if (reader.has_failed)
        return DETECTED_MAYBE;
    if (mark != SMB_1 && mark != SMB_2 && mark != SMB_3_ENCRYPTED)
        return DETECTED_NOT;
    if (!is_usual_port(opening->client_port) || is_usual_port(opening->server_port))
        return DETECTED;

    /* The ports suggest a flow that was picked up midstream. */
    bool is_reversed = mark == SMB_3_ENCRYPTED || is_response(&reader, mark) != opening->direction;
    if (reader.has_failed)
        return DETECTED_MAYBE;
    return is_reversed ? DETECTED_REVERSED : DETECTED;
}

const struct parser smb_parser = {.service = WEIR_SERVICE_SMB, .detect = detect};
