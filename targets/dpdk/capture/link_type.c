#include "targets/dpdk/capture/reader.h"

static const char *link_type_name(uint16_t link_type)
{
    static const struct {
        uint16_t number;
        const char *name;
    } names[] = {
        {0, "BSD loopback"},
        {9, "PPP"},
        {10, "FDDI"},
        {12, "raw IP"},
        {14, "raw IP"},
        {50, "PPP in HDLC"},
        {101, "raw IP"},
        {104, "Cisco HDLC"},
        {105, "802.11"},
        {108, "OpenBSD loopback"},
        {113, "Linux cooked capture"},
        {117, "pflog"},
        {127, "802.11 with radiotap"},
        {192, "PPI"},
        {197, "ERF"},
        {220, "USB"},
        {228, "raw IPv4"},
        {229, "raw IPv6"},
        {239, "NFLOG"},
        {276, "Linux cooked capture v2"},
    };

    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        if (names[i].number == link_type)
            return names[i].name;
    }
    return "unknown";
}

bool reader_refuse_link_type(struct capture *capture, uint16_t link_type)
{
    return reader_fail(capture, "has frames of link type %u (%s); Weir reads only Ethernet",
                       link_type, link_type_name(link_type));
}
