// wire -> block list -> select -> dpi -> policy -> slow path -> forward -> wire
#include <core.p4>
#include <v1model.p4>

#include "constants.h"
#include "ids.p4"
#include "sizes.p4"
#include "dpi_headers.p4"
#include "target.p4"
#include "headers.p4"
#include "parser.p4"
#include "settings.p4"
#include "block_list.p4"
#include "select.p4"
#include "address_groups.p4"
#include "dpi.p4"
#include "policy.p4"
#include "slow_path.p4"
#include "forward.p4"

control WeirIngress(inout headers_t hdr, inout metadata_t meta,
                    inout standard_metadata_t standard) {
    Settings() settings;
    BlockList() block_list;
    Select() selection;
    AddressGroups() address_groups;
    Dpi() dpi;
    Policy() policy;
    SlowPath() slow_path;
    Forward() forward;

    apply {
        bool from_host = IS_HOST_PORT(standard.ingress_port);
        bool is_for_extern = meta.kind == WEIR_KIND_VERDICT || meta.kind == WEIR_KIND_FETCH;
        bool is_settled = meta.kind == WEIR_KIND_RELEASE || meta.kind == WEIR_KIND_TALLY;
        if (from_host && !is_for_extern && !is_settled &&
            (meta.kind != WEIR_KIND_OFFER || meta.parcel == 0)) {
            DROP(standard);
            return;
        }

        meta.classes = 0;
        meta.match_id = 0;
        settings.apply(hdr, meta);
        block_list.apply(hdr, meta);
        selection.apply(hdr, meta);

        // A tap still inspects what a block list would have stopped.
        bool stopped = meta.outcome != WEIR_OUTCOME_PERMITTED && hdr.request.enforce != 0;
        bool is_ip = hdr.request.ip_version != 0 || hdr.request.shape != WEIR_SHAPE_WHOLE;
        if (is_for_extern || (is_ip && !stopped && hdr.request.scope != SCOPE_NOTHING &&
                              meta.layer != WEIR_LAYER_WRAPPER)) {
            address_groups.apply(hdr, meta);
            dpi.apply(hdr, meta);
        } else {
            hdr.host.setInvalid();
        }

        if (hdr.host.isValid()) {
            standard.egress_spec = HOST_PORT_OF(hdr.host.flow);
        } else if (meta.kind == WEIR_KIND_FETCH) {
            // A fetch that the extern did not answer is no frame for the wire.
            DROP(standard);
        } else {
            // Wrappers and fragments have no ports, so the policy waits for the packet in them.
            bool is_opaque = meta.layer == WEIR_LAYER_WRAPPER || meta.layer == WEIR_LAYER_FRAGMENT;
            if (meta.outcome == WEIR_OUTCOME_PERMITTED && !is_settled &&
                (!is_opaque || meta.classes != 0)) {
                policy.apply(hdr, meta);
            }
            if (meta.layer != WEIR_LAYER_NONE || meta.parcel != 0) {
                slow_path.apply(hdr, meta);
            }
            if (hdr.host.isValid()) {
                standard.egress_spec = HOST_PORT;
            } else {
                forward.apply(hdr, meta, standard);
            }
        }
    }
}

control WeirEgress(inout headers_t hdr, inout metadata_t meta,
                   inout standard_metadata_t standard) {
    apply { BEFORE_EGRESS(hdr, standard) }
}

// The extern takes checksum results from the port, and no action edits a frame.
control NoChecksums(inout headers_t hdr, inout metadata_t meta) {
    apply {}
}

V1Switch(WeirParser(), NoChecksums(), WeirIngress(), WeirEgress(), NoChecksums(), WeirDeparser())
    main;
