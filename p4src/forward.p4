#ifndef WEIR_FORWARD_P4
#define WEIR_FORWARD_P4

control Forward(in headers_t hdr, in metadata_t meta, inout standard_metadata_t standard) {
    // Counts what was decided, whether or not it is enforced.
    @id(COUNTER_OUTCOMES) @name(".outcomes")
    counter(WEIR_OUTCOME_COUNT, CounterType.packets) outcomes;

    @id(ACTION_SEND) @name(".send")
    action send(port_t port) { standard.egress_spec = port; }

    @id(ACTION_DISCARD) @name(".discard")
    action discard() { DROP(standard); }

    @id(TABLE_FORWARD) @name(".forward")
    table forward {
        key = { meta.wire_port : exact @name("ingress_port"); }
        actions = { send; discard; }
        default_action = discard();
        size = FORWARD_SIZE;
    }

    apply {
        // A tap releases a fragment before its outcome is known, so the host tallies that apart.
        if (meta.kind != WEIR_KIND_RELEASE) {
            outcomes.count((bit<32>)meta.outcome);
        }
        if (meta.kind != WEIR_KIND_TALLY &&
            (meta.outcome == WEIR_OUTCOME_PERMITTED || hdr.request.enforce == 0)) {
            forward.apply();
            // The host would take a frame without our header for a message.
            if (IS_HOST_PORT(standard.egress_spec)) {
                DROP(standard);
            }
        } else {
            DROP(standard);
        }
    }
}

#endif
