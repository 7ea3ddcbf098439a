#ifndef WEIR_SELECT_P4
#define WEIR_SELECT_P4

#define SCOPE_NOTHING 0

// Chooses what to scan. An entry covers one direction, and TCP needs both to be treated alike.
control Select(inout headers_t hdr, in metadata_t meta) {
    @id(ACTION_BYPASS) @name(".bypass")
    action bypass() { hdr.request.scope = SCOPE_NOTHING; }

    @id(ACTION_SCAN_PACKETS) @name(".scan_packets")
    action scan_packets() { hdr.request.scope = WEIR_SCOPE_PACKETS; }

    @id(ACTION_SCAN_STREAMS) @name(".scan_streams")
    action scan_streams() { hdr.request.scope = WEIR_SCOPE_STREAMS; }

    @id(ACTION_SCAN_PACKETS_WITH) @name(".scan_packets_with")
    action scan_packets_with(bit<4> rule_set, bit<1> signatures) {
        hdr.request.scope = WEIR_SCOPE_PACKETS;
        hdr.request.rule_set = (bit<8>)rule_set;
        hdr.request.signatures = (bit<8>)signatures;
    }

    @id(ACTION_SCAN_STREAMS_WITH) @name(".scan_streams_with")
    action scan_streams_with(bit<4> rule_set, bit<1> signatures) {
        hdr.request.scope = WEIR_SCOPE_STREAMS;
        hdr.request.rule_set = (bit<8>)rule_set;
        hdr.request.signatures = (bit<8>)signatures;
    }

    @id(TABLE_SELECT) @name(".select")
    table selection {
        key = {
            meta.source : ternary @name("source");
            meta.destination : ternary @name("destination");
            hdr.request.protocol : ternary @name("protocol");
            hdr.request.source_port : ternary @name("source_port");
            hdr.request.destination_port : ternary @name("destination_port");
        }
        actions = { bypass; scan_packets; scan_streams; scan_packets_with; scan_streams_with; }
        default_action = scan_streams();
        size = SELECT_SIZE;
    }

    apply {
        hdr.request.rule_set = 0;
        hdr.request.signatures = 1;
        selection.apply();
    }
}

#endif
