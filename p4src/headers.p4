#ifndef WEIR_HEADERS_P4
#define WEIR_HEADERS_P4

#define ETHERTYPE_IPV4 0x0800
#define ETHERTYPE_IPV6 0x86dd
#define ETHERTYPE_VLAN 0x8100
#define ETHERTYPE_QINQ 0x88a8
#define ETHERTYPE_QINQ_LEGACY 0x9100
#define ETHERTYPE_MPLS 0x8847
#define ETHERTYPE_MPLS_MULTICAST 0x8848
#define ETHERTYPE_PPPOE 0x8864
#define ETHERTYPE_BACKBONE 0x88e7
#define ETHERTYPE_FABRIC_PATH 0x8903
#define ETHERTYPE_VN_TAG 0x8926
#define ETHERTYPE_NSH 0x894f

#define PROTOCOL_IPV4 4
#define PROTOCOL_IPV6 41
#define PROTOCOL_GRE 47

#define IPV6_HOP_BY_HOP 0
#define IPV6_ROUTING 43
#define IPV6_FRAGMENT 44
#define IPV6_AUTHENTICATION 51
#define IPV6_DESTINATION_OPTIONS 60
#define IPV6_SHIM 140

header ethernet_t {
    bit<48> destination;
    bit<48> source;
    bit<16> ethertype;
}

header vlan_t {
    bit<3> priority;
    bit<1> drop_eligible;
    bit<12> id;
    bit<16> ethertype;
}

header ipv4_t {
    bit<4> version;
    bit<4> header_words;
    bit<6> dscp;
    bit<2> ecn;
    bit<16> total_length;
    bit<16> id;
    bit<1> reserved;
    bit<1> dont_fragment;
    bit<1> more_fragments;
    bit<13> fragment_offset;
    bit<8> ttl;
    bit<8> protocol;
    bit<16> checksum;
    bit<32> source;
    bit<32> destination;
}

header ipv4_options_t {
    varbit<320> options;
}

header ipv6_t {
    bit<4> version;
    bit<6> dscp;
    bit<2> ecn;
    bit<20> flow_label;
    bit<16> payload_length;
    bit<8> next_header;
    bit<8> hop_limit;
    bit<128> source;
    bit<128> destination;
}

header ipv6_extension_t {
    bit<8> next_header;
    bit<8> extra_units;
    bit<48> data;
}

header ipv6_extension_rest_t {
    varbit<EXTENSION_REST_BITS> data;
}

// TCP options stay in the frame: only their length matters.
header tcp_t {
    bit<16> source_port;
    bit<16> destination_port;
    bit<32> sequence;
    bit<32> acknowledgement;
    bit<4> header_words;
    bit<4> reserved;
    bit<8> flags;
    bit<16> window;
    bit<16> checksum;
    bit<16> urgent;
}

header udp_t {
    bit<16> source_port;
    bit<16> destination_port;
    bit<16> length;
    bit<16> checksum;
}

// ICMP and ICMPv6.
header icmp_t {
    bit<8> message_type;
    bit<8> code;
    bit<16> checksum;
    bit<32> rest;
}

struct headers_t {
    TARGET_HEADERS
    host_t host;
    ethernet_t ethernet;
    vlan_t outer_vlan;
    vlan_t inner_vlan;
    ipv4_t ipv4;
    ipv4_options_t ipv4_options;
    ipv6_t ipv6;
    ipv6_extension_t ipv6_extension;
    ipv6_extension_rest_t ipv6_extension_rest;
    tcp_t tcp;
    udp_t udp;
    icmp_t icmp;

    dpi_request_t request;
    dpi_result_t result;
}

// metadata_t.way: how a frame leaves.
#define WAY_BY_OUTCOME 0
#define WAY_ONWARD 1
#define WAY_PORT 2
#define WAY_COLLECTOR 3
#define WAY_REPLY 4

// A program that includes Weir's controls may define this as further members.
#ifndef WEIR_USER_METADATA
#define WEIR_USER_METADATA
#endif

struct metadata_t {
    // IPv4 addresses are mapped into IPv6, so that one ternary table serves both.
    bit<128> source;
    bit<128> destination;

    port_t wire_port;
    bit<8> kind;
    bit<8> generation;
    bit<1> bank;
    bit<8> outcome;
    bit<8> layer;
    bit<32> parcel;
    // Where the host says that the IPv6 extension headers end, or 0, and what follows them.
    bit<16> chain_end;
    bit<8> chain_protocol;

    // The packet's matches together with those that stick to its flow.
    bit<32> classes;
    bit<32> match_id;
    // Only those of the packet itself.
    bit<32> packet_classes;
    bit<32> packet_match_id;
    bit<32> classifier_id;

    bit<32> flow_classifier_id;
    bit<32> logged_classes;
    bit<32> flow;
    bit<8> direction;
    // The flow's destination, whichever way the packet goes.
    bit<128> server;
    bit<16> server_port;

    bit<8> way;
    port_t port;
    bit<16> mark;
    bit<8> honeypot;
    // How long a new diversion lasts, or 0 for a packet of one that has begun.
    bit<32> seconds;
    bit<1> is_to_forward;

    TARGET_METADATA
    WEIR_USER_METADATA
}

#endif
