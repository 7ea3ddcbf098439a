#ifndef WEIR_DPI_P4
#define WEIR_DPI_P4

#define RESERVED_VLAN 0xfff

// Hands the packet to the extern. The host header stays only if the host is next.
control Dpi(inout headers_t hdr, inout metadata_t meta) {
    @id(ACTION_DESCRIBE_ADDRESSES) @name(".describe_addresses")
    action describe_addresses() {
        hdr.request.source_0 = meta.source[127:96];
        hdr.request.source_1 = meta.source[95:64];
        hdr.request.source_2 = meta.source[63:32];
        hdr.request.source_3 = meta.source[31:0];
        hdr.request.destination_0 = meta.destination[127:96];
        hdr.request.destination_1 = meta.destination[95:64];
        hdr.request.destination_2 = meta.destination[63:32];
        hdr.request.destination_3 = meta.destination[31:0];
    }

    @id(ACTION_ADD_HOST_HEADER) @name(".add_host_header")
    action add_host_header() {
        hdr.host.setValid();
        hdr.host.kind = WEIR_KIND_WIRE;
        hdr.host.generation = meta.generation;
        hdr.host.wire_port = (bit<16>)meta.wire_port;
        hdr.host.parcel = 0;
        hdr.host.rule_set = (bit<16>)hdr.request.rule_set;
        hdr.host.mark = 0;
    }

    @id(ACTION_INSPECT) @name(".inspect")
    action inspect() { CALL_DPI(hdr.request, hdr.host, hdr.result); }

    // `off_in` has a bit for each rule set that lacks the rule. Only the host reads it.
    @id(ACTION_SET_RULE_CLASSES) @name(".set_rule_classes") @noWarn("unused")
    action set_rule_classes(bit<32> classes, bit<16> off_in) {
        meta.packet_classes = meta.packet_classes | classes;
    }

    // The host matcher has a copy, since a verdict names only one of a packet's matches.
    @id(TABLE_RULE_CLASSES) @name(".rule_classes")
    table rule_classes {
        key = { hdr.result.match_id : exact @name("match_id"); }
        actions = { set_rule_classes; NoAction; }
        const default_action = NoAction();
        size = RULE_CLASSES_SIZE;
    }

    apply {
        describe_addresses();

        // Segmentation offload leaves a length of 0.
        if (hdr.ipv4.isValid() && hdr.ipv4.total_length != 0) {
            hdr.request.ip_end = (bit<32>)hdr.request.l3_offset + (bit<32>)hdr.ipv4.total_length;
        } else if (hdr.ipv6.isValid() && hdr.ipv6.payload_length != 0) {
            hdr.request.ip_end =
                (bit<32>)hdr.request.l3_offset + 40 + (bit<32>)hdr.ipv6.payload_length;
        } else {
            hdr.request.ip_end = 0;
        }

        if (meta.kind == WEIR_KIND_WIRE) {
            add_host_header();
        } else if (meta.kind == WEIR_KIND_OFFER) {
            hdr.host.generation = meta.generation;
            hdr.host.rule_set = (bit<16>)hdr.request.rule_set;
            // Anyone can wrap forged segments in a tunnel, so they must not join a flow outside it.
            if (hdr.host.tunnels != 0) {
                hdr.request.inner_vlan = 4w0 ++ hdr.host.tunnels[2:0] ++
                                         (hdr.request.outer_vlan ^ hdr.request.inner_vlan)[8:0];
                hdr.request.outer_vlan = RESERVED_VLAN;
            }
        }
        hdr.result.setValid();
        inspect();

        if (hdr.result.next == WEIR_NEXT_FAULT) {
            meta.outcome = WEIR_OUTCOME_FAULT;
        }
        if (hdr.result.next != WEIR_NEXT_HOST) {
            hdr.host.setInvalid();
        }

        meta.flow = hdr.result.flow;
        meta.direction = hdr.result.direction;
        meta.classifier_id = hdr.result.classifier_id;
        meta.flow_classifier_id = hdr.result.flow_classifier_id;
        meta.packet_match_id = hdr.result.match_id;
        meta.packet_classes = hdr.result.classes;
        if (hdr.result.match_id != 0) {
            rule_classes.apply();
        }

        // What sticks to the flow is never hidden by a milder match in the packet.
        meta.classes = meta.packet_classes | hdr.result.flow_classes;
        if (hdr.result.match_id == 0 || (hdr.result.flow_classes & WEIR_CLASS_DROP) != 0) {
            meta.match_id = hdr.result.flow_match_id;
        } else {
            meta.match_id = hdr.result.match_id;
        }
        if (meta.match_id == 0) {
            meta.match_id = hdr.result.classifier_id;
        }
    }
}

#endif
