/* Recognises DCE/RPC: version 5 on TCP, and version 4 on UDP. */
#include "host_fullmatch/protocols/smb/smb.h"

#define STREAM_HEADER_SIZE 16u
#define DATAGRAM_HEADER_SIZE 80u

/* Both headers name the sender's formats of integers, characters and floats at the same place. */
static bool has_known_formats(const uint8_t *header)
{
    return (header[4] & 0xee) == 0 && header[5] <= 3;
}

static enum detection detect(const struct opening *opening)
{
    const uint8_t *header = opening->bytes.data;
    uint32_t length = opening->bytes.length;

    /* The second byte is the minor version on TCP, and on UDP the type of a request. */
    if (header[0] != (opening->is_datagram ? 4 : 5) || (length > 1 && header[1] != 0))
        return DETECTED_NOT;
    if (opening->is_datagram && (length < DATAGRAM_HEADER_SIZE || header[3] & 0xfc))
        return DETECTED_NOT;
    if (length < STREAM_HEADER_SIZE)
        return DETECTED_MAYBE;
    return has_known_formats(header) ? DETECTED : DETECTED_NOT;
}

const struct parser dcerpc_parser = {.service = WEIR_SERVICE_DCERPC, .detect = detect};
