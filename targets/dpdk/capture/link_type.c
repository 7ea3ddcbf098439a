/* Presents the frames of other link types as Ethernet, which is all that the pipeline parses. */
#include "host_fullmatch/slow_path/wire.h"
#include "targets/dpdk/capture/reader.h"

#define CISCO_UNICAST 0x0f
#define CISCO_BROADCAST 0x8f

/* Each passes a link header, and returns the ethertype of what follows. */
typedef uint16_t take_header_fn(struct rest *rest);

static uint16_t take_typed_header(struct rest *rest, uint32_t size, uint32_t type_at)
{
    const uint8_t *header = rest_take(rest, size);
    return header ? wire_u16(header + type_at) : ETHERTYPE_NONE;
}

static uint16_t take_cooked(struct rest *rest)
{
    return take_typed_header(rest, 16, 14);
}

static uint16_t take_cooked_v2(struct rest *rest)
{
    return take_typed_header(rest, 20, 0);
}

static uint16_t take_cisco_hdlc(struct rest *rest)
{
    return take_typed_header(rest, 4, 2);
}

static uint16_t take_nothing(struct rest *rest)
{
    return ethertype_by_version(*rest);
}

/* The address family is in the byte order of the machine that wrote it, and each system has its
 * own number for IPv6. */
static uint16_t take_loopback(struct rest *rest)
{
    const uint8_t *family = rest_take(rest, 4);

    switch (family ? family[0] | family[3] : 0) {
    case 2:
        return ETHERTYPE_IP4;
    case 10:
    case 23:
    case 24:
    case 26:
    case 28:
    case 30:
        return ETHERTYPE_IP6;
    default:
        return ETHERTYPE_NONE;
    }
}

static uint16_t take_serial(struct rest *rest)
{
    bool is_cisco =
        rest->length && (rest->bytes[0] == CISCO_UNICAST || rest->bytes[0] == CISCO_BROADCAST);
    return is_cisco ? take_cisco_hdlc(rest) : take_ppp(rest);
}

static take_header_fn *header_taker(uint16_t link_type)
{
    switch (link_type) {
    case 0:
    case 108:
        return take_loopback;
    case 9:
    case 50:
        return take_serial;
    case 12:
    case 14:
    case 101:
    case 228:
    case 229:
        return take_nothing;
    case 104:
        return take_cisco_hdlc;
    case 113:
        return take_cooked;
    case 276:
        return take_cooked_v2;
    default:
        return NULL;
    }
}

static const char *refused_name(uint16_t link_type)
{
    static const struct {
        uint16_t number;
        const char *name;
    } names[] = {
        {10, "FDDI"}, {105, "802.11"}, {117, "pflog"}, {127, "802.11 with radiotap"},
        {192, "PPI"}, {197, "ERF"},    {220, "USB"},   {239, "NFLOG"},
    };

    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        if (names[i].number == link_type)
            return names[i].name;
    }
    return "unknown";
}

bool reader_check_link_type(struct capture *capture, uint16_t link_type)
{
    return header_taker(link_type) != NULL ||
           reader_fail(capture,
                       "has frames of link type %u (%s); Weir reads Ethernet, Linux cooked, "
                       "raw IP, loopback, PPP and Cisco HDLC",
                       link_type, refused_name(link_type));
}

bool reader_make_ethernet(struct capture *capture, uint16_t link_type, struct capture_frame *frame)
{
    const uint32_t room = sizeof capture->ethernet - ETHERNET_BYTES;
    struct rest rest = {frame->data, frame->length, frame->wire_length - frame->length};
    take_header_fn *take_header = header_taker(link_type);

    if (take_header == NULL)
        return reader_check_link_type(capture, link_type);
    wire_put_u16(capture->ethernet + MAC_ADDRESSES_BYTES, take_header(&rest));
    uint32_t kept = rest.length < room ? rest.length : room;
    memcpy(capture->ethernet + ETHERNET_BYTES, rest.bytes, kept);

    frame->data = capture->ethernet;
    frame->length = ETHERNET_BYTES + kept;
    if (__builtin_add_overflow(ETHERNET_BYTES + rest.length, rest.missing, &frame->wire_length))
        frame->wire_length = UINT32_MAX;
    return true;
}
