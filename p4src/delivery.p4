#ifndef WEIR_DELIVERY_P4
#define WEIR_DELIVERY_P4

// Carries out what was decided for a frame that the host has no more to do with.
control Delivery(inout headers_t hdr, inout metadata_t meta, inout standard_metadata_t standard) {
    SetDscp() set_dscp;

    // Counts what was decided, whether or not it is enforced.
    @id(COUNTER_OUTCOMES) @name(".outcomes")
    counter(WEIR_OUTCOME_COUNT, CounterType.packets) outcomes;

    apply {
        // A tap releases a fragment before its outcome is known, so the host tallies that apart.
        if (meta.kind != WEIR_KIND_RELEASE) {
            outcomes.count((bit<32>)meta.outcome);
        }
        if (meta.way == WAY_PORT || meta.way == WAY_COLLECTOR) {
            standard.egress_spec = meta.port;
        } else if (meta.kind != WEIR_KIND_TALLY &&
                   (meta.outcome == WEIR_OUTCOME_PERMITTED || hdr.request.enforce == 0 ||
                    meta.way == WAY_ONWARD)) {
            if (meta.mark != 0) {
                set_dscp.apply(hdr, meta.mark[5:0]);
            }
            meta.is_to_forward = 1;
        } else {
            DROP(standard);
        }
    }
}

#endif
