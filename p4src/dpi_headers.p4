// What the P4 program, the extern and the host matcher say to each other. The C structs of
// the same names are generated from these, so no field crosses a Micro-C word.
#ifndef WEIR_DPI_HEADERS_P4
#define WEIR_DPI_HEADERS_P4

// Precedes every frame between NIC and host. Stream positions are TCP sequence numbers.
header host_t {
    bit<8> kind;
    bit<8> generation;
    bit<16> wire_port;

    // A flow's handle, or 0 for a packet without one. The serial changes when a handle is reused.
    bit<32> flow;
    bit<32> flow_serial;

    // `Fact` and `View` bits: see dfa_compiler/inspection.py.
    bit<16> facts;
    bit<8> views;
    bit<8> protocol;

    // Offsets count from the start of the frame that follows.
    bit<16> l3_offset;
    bit<16> l4_offset;
    bit<16> payload_offset;
    bit<16> payload_length;
    bit<32> payload_at;

    // The window is [window_from, window_to), and new from `new_from` on. A fetch asks for the
    // window; the NIC raises `window_from` past any bytes that it no longer has.
    bit<32> window_from;
    bit<32> new_from;
    bit<32> window_to;

    // Where the stream and its latest turns begin, newest turn first.
    bit<32> stream_start;
    bit<32> turn_0;
    bit<32> turn_1;
    bit<32> turn_2;
    bit<32> turn_3;

    // As `stream_size` counts: the SYN is one byte.
    bit<32> client_size;
    bit<32> server_size;

    // In a suspect, the sid of the rule that caused it, or 0 for a spill.
    bit<32> cause;

    // The most severe match and the classes of all matches: in this frame, and of those the
    // ones that stick to the flow.
    bit<32> match_id;
    bit<32> classes;
    bit<32> flow_match_id;
    bit<32> flow_classes;

    // The gates that the flow's flowbits open.
    bit<32> gates;
    bit<8> steer;

    // WEIR_FAILED_* bits, in a verdict whose inspection the host could not finish.
    bit<8> failed;

    // Numbers the suspects of a direction, so that the NIC notices a lost verdict.
    bit<16> ticket;

    // A WEIR_SCAN_*, which may give `cause` or the two positions below another use.
    bit<16> scan;

    // In a verdict: the flow's `Service`, and where each side that is followed is wanted from.
    // The bytes before that are skipped.
    bit<16> service;
    bit<32> client_wanted_from;
    bit<32> server_wanted_from;

    // The slow path. `parcel` is the host's number for a packet that it offered, and 0 for a frame
    // from the wire. An offer says how many tunnels it came out of; a judged frame has the rest.
    // An offer may also set `l4_offset` and `protocol`, to lead past IPv6 extension headers.
    bit<32> parcel;
    bit<8> tunnels;
    bit<8> layer;
    bit<8> outcome;
    bit<8> enforce;

    // The rule set that `select` chose.
    bit<16> rule_set;

    // WEIR_MARKED with a DSCP, or 0. The host copies it from a judged frame to those it releases.
    bit<16> mark;

    // What the classifiers found in a suspect. The verdict brings it back unchanged.
    bit<32> classifier_id;
    bit<32> classifier_classes;
    bit<32> classifier_matches;
    bit<32> flow_classifier_id;
}

// Metadata, declared as headers so that they can be an extern's arguments. Never emitted.
header dpi_request_t {
    // An IPv4 address is mapped into IPv6, so it is the last word.
    bit<32> source_0;
    bit<32> source_1;
    bit<32> source_2;
    bit<32> source_3;
    bit<32> destination_0;
    bit<32> destination_1;
    bit<32> destination_2;
    bit<32> destination_3;
    bit<16> source_port;
    bit<16> destination_port;
    bit<16> outer_vlan;
    bit<16> inner_vlan;

    bit<32> source_groups;
    bit<32> destination_groups;

    // Where the IP header says that the packet ends, or 0 when it does not say.
    bit<32> ip_end;
    // An enforcing NIC need not inspect a flow that has one of these.
    bit<32> final_classes;

    bit<32> tcp_sequence;
    bit<32> tcp_acknowledgement;
    bit<8> tcp_flags;

    bit<8> ip_version;
    bit<8> protocol;
    bit<8> shape;
    bit<16> l3_offset;
    bit<16> l4_offset;
    bit<16> payload_offset;

    bit<8> scope;
    bit<8> enforce;

    // The current one. A verdict's own may be older.
    bit<8> generation;
    bit<8> rule_set;
    // With 0 the packet meets only its set's classifiers, and is never a suspect.
    bit<8> signatures;

    bit<8> fails_open;
    bit<8> host_state;
}

// The match ids are sids. The classes are those of rules and classifiers together.
header dpi_result_t {
    bit<32> match_id;
    bit<32> classes;
    bit<32> flow_match_id;
    bit<32> flow_classes;
    // The last classifier match that this packet completed, and the flow's last. 0 for none.
    bit<32> classifier_id;
    bit<32> flow_classifier_id;
    // Bit n: the set's n-th classifier matched in this packet.
    bit<32> classifier_matches;
    // The flow's handle, or 0 for a packet without one.
    bit<32> flow;
    bit<8> direction;
    bit<8> next;
}

#endif
