#ifndef WEIR_PARSER_P4
#define WEIR_PARSER_P4

#define IPV4_MAPPED 96w0xffff

#define WRAPPER_ETHERTYPES              \
    ETHERTYPE_MPLS: wrapper;            \
    ETHERTYPE_MPLS_MULTICAST: wrapper;  \
    ETHERTYPE_PPPOE: wrapper;           \
    ETHERTYPE_BACKBONE: wrapper;        \
    ETHERTYPE_FABRIC_PATH: wrapper;     \
    ETHERTYPE_VN_TAG: wrapper;          \
    ETHERTYPE_NSH: wrapper;

// A packet is MALFORMED from the moment that it claims to be IP until its last header is read,
// so a parser error needs no handling of its own.
parser WeirParser(packet_in packet, out headers_t hdr, inout metadata_t meta,
                  inout standard_metadata_t standard) {
    state start {
        hdr.request.setValid();
        hdr.request.ip_version = 0;
        hdr.request.protocol = 0;
        hdr.request.shape = WEIR_SHAPE_WHOLE;
        hdr.request.source_port = 0;
        hdr.request.destination_port = 0;
        hdr.request.outer_vlan = 0;
        hdr.request.inner_vlan = 0;
        hdr.request.tcp_flags = 0;
        hdr.request.l3_offset = 14;
        meta.source = 0;
        meta.destination = 0;
        meta.kind = WEIR_KIND_WIRE;
        meta.outcome = WEIR_OUTCOME_PERMITTED;
        meta.layer = WEIR_LAYER_NONE;
        meta.parcel = 0;
        meta.chain_end = 0;
        meta.way = WAY_BY_OUTCOME;
        meta.mark = 0;
        meta.is_to_forward = 0;
        meta.wire_port = standard.ingress_port;
        transition select(standard.ingress_port) {
            HOST_PORTS: host;
            default: ethernet;
        }
    }

    state host {
        packet.extract(hdr.host);
        meta.kind = hdr.host.kind;
        meta.wire_port = (port_t)(hdr.host.wire_port & HOST_HEADER_PORT_MASK);
        transition select(hdr.host.kind) {
            WEIR_KIND_VERDICT: parcel;
            WEIR_KIND_OFFER: parcel;
            WEIR_KIND_RELEASE: release;
            WEIR_KIND_TALLY: tally;
            default: accept;
        }
    }

    state parcel {
        meta.parcel = hdr.host.parcel;
        meta.chain_end = hdr.host.l4_offset;
        meta.chain_protocol = hdr.host.protocol;
        transition ethernet;
    }

    state release {
        meta.mark = hdr.host.mark;
        transition ethernet;
    }

    state tally {
        meta.outcome = hdr.host.outcome;
        transition accept;
    }

    state ethernet {
        packet.extract(hdr.ethernet);
        transition select(hdr.ethernet.ethertype) {
            ETHERTYPE_IPV4: ipv4;
            ETHERTYPE_IPV6: ipv6;
            ETHERTYPE_VLAN: outer_vlan;
            ETHERTYPE_QINQ: outer_vlan;
            ETHERTYPE_QINQ_LEGACY: outer_vlan;
            WRAPPER_ETHERTYPES
            default: accept;
        }
    }

    state outer_vlan {
        packet.extract(hdr.outer_vlan);
        hdr.request.outer_vlan = (bit<16>)hdr.outer_vlan.id;
        hdr.request.l3_offset = 18;
        transition select(hdr.outer_vlan.ethertype) {
            ETHERTYPE_IPV4: ipv4;
            ETHERTYPE_IPV6: ipv6;
            ETHERTYPE_VLAN: inner_vlan;
            ETHERTYPE_QINQ: inner_vlan;
            ETHERTYPE_QINQ_LEGACY: inner_vlan;
            WRAPPER_ETHERTYPES
            default: accept;
        }
    }

    state inner_vlan {
        packet.extract(hdr.inner_vlan);
        hdr.request.inner_vlan = (bit<16>)hdr.inner_vlan.id;
        hdr.request.l3_offset = 22;
        transition select(hdr.inner_vlan.ethertype) {
            ETHERTYPE_IPV4: ipv4;
            ETHERTYPE_IPV6: ipv6;
            ETHERTYPE_VLAN: wrapper;
            ETHERTYPE_QINQ: wrapper;
            ETHERTYPE_QINQ_LEGACY: wrapper;
            WRAPPER_ETHERTYPES
            default: accept;
        }
    }

    state ipv4 {
        hdr.request.shape = WEIR_SHAPE_MALFORMED;
        packet.extract(hdr.ipv4);
        meta.source = IPV4_MAPPED ++ hdr.ipv4.source;
        meta.destination = IPV4_MAPPED ++ hdr.ipv4.destination;
        hdr.request.ip_version = 4;
        hdr.request.protocol = hdr.ipv4.protocol;
        hdr.request.l4_offset = hdr.request.l3_offset + ((bit<16>)hdr.ipv4.header_words << 2);
        transition select(hdr.ipv4.version, hdr.ipv4.header_words) {
            (4, 5): ipv4_payload;
            (4, 6 &&& 0xe): ipv4_options;
            (4, 8 &&& 0x8): ipv4_options;
            default: accept;
        }
    }

    state ipv4_options {
        packet.extract(hdr.ipv4_options, ((bit<32>)hdr.ipv4.header_words - 5) << 5);
        transition ipv4_payload;
    }

    state ipv4_payload {
        transition select(hdr.ipv4.more_fragments, hdr.ipv4.fragment_offset) {
            (0, 0): transport;
            default: fragment;
        }
    }

    state ipv6 {
        hdr.request.shape = WEIR_SHAPE_MALFORMED;
        packet.extract(hdr.ipv6);
        meta.source = hdr.ipv6.source;
        meta.destination = hdr.ipv6.destination;
        hdr.request.ip_version = 6;
        hdr.request.protocol = hdr.ipv6.next_header;
        hdr.request.l4_offset = hdr.request.l3_offset + 40;
        transition select(hdr.ipv6.version, hdr.ipv6.next_header) {
            (6, IPV6_HOP_BY_HOP): ipv6_usual_extension;
            (6, IPV6_ROUTING): ipv6_usual_extension;
            (6, IPV6_DESTINATION_OPTIONS): ipv6_usual_extension;
            (6, IPV6_FRAGMENT): ipv6_fragment;
            (6, IPV6_AUTHENTICATION): ipv6_rare_extension;
            (6, IPV6_SHIM): ipv6_rare_extension;
            (6, _): transport;
            default: accept;
        }
    }

    state ipv6_usual_extension {
        transition select(meta.chain_end) {
            0: ipv6_extension;
            default: ipv6_measured_chain;
        }
    }

    state ipv6_rare_extension {
        transition select(meta.chain_end) {
            0: wrapper;
            default: ipv6_measured_chain;
        }
    }

    state ipv6_measured_chain {
        packet.extract(hdr.ipv6_extension);
        packet.extract(hdr.ipv6_extension_rest,
                       (bit<32>)(meta.chain_end - hdr.request.l4_offset - 8) << 3);
        hdr.request.protocol = meta.chain_protocol;
        hdr.request.l4_offset = meta.chain_end;
        transition select(meta.chain_protocol) {
            IPV6_FRAGMENT: fragment;
            default: transport;
        }
    }

    // One extension header covers multicast listener reports and segment routing.
    state ipv6_extension {
        packet.extract(hdr.ipv6_extension);
        transition select(hdr.ipv6_extension.extra_units) {
            0 &&& (0x100 - EXTENSION_REST_UNITS): ipv6_extension_rest;
            EXTENSION_REST_UNITS: ipv6_extension_rest;
            default: wrapper;
        }
    }

    state ipv6_extension_rest {
        packet.extract(hdr.ipv6_extension_rest, (bit<32>)hdr.ipv6_extension.extra_units << 6);
        hdr.request.protocol = hdr.ipv6_extension.next_header;
        hdr.request.l4_offset =
            hdr.request.l4_offset + 8 + ((bit<16>)hdr.ipv6_extension.extra_units << 3);
        transition select(hdr.ipv6_extension.next_header) {
            IPV6_HOP_BY_HOP: wrapper;
            IPV6_ROUTING: wrapper;
            IPV6_DESTINATION_OPTIONS: wrapper;
            IPV6_AUTHENTICATION: wrapper;
            IPV6_SHIM: wrapper;
            IPV6_FRAGMENT: ipv6_fragment;
            default: transport;
        }
    }

    // With no offset and no more to come, it is only another extension header.
    state ipv6_fragment {
        transition select(packet.lookahead<bit<32>>()) {
            0 &&& 0xfff9: ipv6_rare_extension;
            default: fragment;
        }
    }

    state transport {
        transition select(hdr.request.protocol) {
            WEIR_PROTOCOL_TCP: tcp;
            WEIR_PROTOCOL_UDP: udp;
            WEIR_PROTOCOL_ICMP: icmp;
            WEIR_PROTOCOL_ICMPV6: icmp;
            PROTOCOL_IPV4: ip_tunnel;
            PROTOCOL_IPV6: ip_tunnel;
            PROTOCOL_GRE: ip_tunnel;
            default: other_protocol;
        }
    }

    state tcp {
        packet.extract(hdr.tcp);
        hdr.request.source_port = hdr.tcp.source_port;
        hdr.request.destination_port = hdr.tcp.destination_port;
        hdr.request.tcp_sequence = hdr.tcp.sequence;
        hdr.request.tcp_acknowledgement = hdr.tcp.acknowledgement;
        hdr.request.tcp_flags = hdr.tcp.flags;
        hdr.request.payload_offset = hdr.request.l4_offset + ((bit<16>)hdr.tcp.header_words << 2);
        transition select(hdr.tcp.header_words) {
            0 &&& 0xc: accept;
            4: accept;
            default: whole;
        }
    }

    state udp {
        packet.extract(hdr.udp);
        hdr.request.source_port = hdr.udp.source_port;
        hdr.request.destination_port = hdr.udp.destination_port;
        hdr.request.payload_offset = hdr.request.l4_offset + 8;
        transition select(hdr.udp.source_port, hdr.udp.destination_port) {
            (WEIR_PORT_TEREDO, _): tunnel;
            (_, WEIR_PORT_TEREDO): tunnel;
            (WEIR_PORT_VXLAN, _): tunnel;
            (_, WEIR_PORT_VXLAN): tunnel;
            (WEIR_PORT_GENEVE, _): tunnel;
            (_, WEIR_PORT_GENEVE): tunnel;
            default: whole;
        }
    }

    state icmp {
        packet.extract(hdr.icmp);
        hdr.request.payload_offset = hdr.request.l4_offset + 8;
        transition whole;
    }

    state other_protocol {
        hdr.request.payload_offset = hdr.request.l4_offset;
        transition whole;
    }

    state ip_tunnel {
        hdr.request.payload_offset = hdr.request.l4_offset;
        transition tunnel;
    }

    state tunnel {
        meta.layer = WEIR_LAYER_TUNNEL;
        transition whole;
    }

    state whole {
        hdr.request.shape = WEIR_SHAPE_WHOLE;
        transition accept;
    }

    state fragment {
        hdr.request.payload_offset = hdr.request.l4_offset;
        hdr.request.shape = WEIR_SHAPE_FRAGMENT;
        meta.layer = WEIR_LAYER_FRAGMENT;
        transition accept;
    }

    state wrapper {
        meta.layer = WEIR_LAYER_WRAPPER;
        transition accept;
    }
}

control WeirDeparser(packet_out packet, in headers_t hdr) {
    apply {
        EMIT_TARGET_HEADERS(packet, hdr)
        packet.emit(hdr.host);
        packet.emit(hdr.ethernet);
        packet.emit(hdr.outer_vlan);
        packet.emit(hdr.inner_vlan);
        packet.emit(hdr.ipv4);
        packet.emit(hdr.ipv4_options);
        packet.emit(hdr.ipv6);
        packet.emit(hdr.ipv6_extension);
        packet.emit(hdr.ipv6_extension_rest);
        packet.emit(hdr.tcp);
        packet.emit(hdr.udp);
        packet.emit(hdr.icmp);
    }
}

#endif
