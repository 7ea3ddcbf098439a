#ifndef WEIR_SLOW_PATH_P4
#define WEIR_SLOW_PATH_P4

// Sends the host a judged frame that has a layer to open, or that the host itself offered.
control SlowPath(inout headers_t hdr, inout metadata_t meta) {
    // Frames that were not opened, by the state of the host.
    @id(COUNTER_UNOPENED) @name(".unopened")
    counter(WEIR_HOST_OVERLOADED + 1, CounterType.packets) unopened;

    @id(ACTION_REPORT_TO_HOST) @name(".report_to_host")
    action report_to_host() {
        hdr.host.setValid();
        hdr.host.kind = WEIR_KIND_JUDGED;
        hdr.host.generation = meta.generation;
        hdr.host.wire_port = (bit<16>)meta.wire_port;
        hdr.host.parcel = meta.parcel;
        hdr.host.layer = meta.layer;
        hdr.host.outcome = meta.outcome;
        hdr.host.enforce = hdr.request.enforce;
        hdr.host.mark = meta.mark;
    }

    apply {
        // What a rule denied is still opened, for the alerts inside.
        bool is_stopped = hdr.request.enforce != 0 && (meta.outcome == WEIR_OUTCOME_BLOCK_LISTED ||
                                                       meta.outcome == WEIR_OUTCOME_FAULT);
        if (is_stopped || (meta.layer == WEIR_LAYER_TUNNEL && hdr.request.scope == SCOPE_NOTHING)) {
            meta.layer = WEIR_LAYER_NONE;
        }
        // An offer is always answered: the host holds frames for it.
        if (meta.layer != WEIR_LAYER_NONE && meta.parcel == 0 &&
            hdr.request.host_state != WEIR_HOST_UP) {
            unopened.count((bit<32>)hdr.request.host_state);
            if ((hdr.request.fails_open & hdr.request.host_state) == 0) {
                meta.outcome = WEIR_OUTCOME_FAULT;
            }
        } else if (meta.layer != WEIR_LAYER_NONE || meta.parcel != 0) {
            report_to_host();
        }
    }
}

#endif
