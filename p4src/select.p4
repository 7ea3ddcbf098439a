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

    @id(TABLE_SELECT) @name(".select")
    table selection {
        key = {
            meta.source : ternary @name("source");
            meta.destination : ternary @name("destination");
            hdr.request.protocol : ternary @name("protocol");
            hdr.request.source_port : ternary @name("source_port");
            hdr.request.destination_port : ternary @name("destination_port");
        }
        actions = { bypass; scan_packets; scan_streams; }
        default_action = scan_streams();
        size = SELECT_SIZE;
    }

    apply { selection.apply(); }
}

#endif
