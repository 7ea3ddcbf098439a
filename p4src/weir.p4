// wire -> block list -> select -> dpi -> policy -> forward -> wire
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
#include "forward.p4"

control WeirIngress(inout headers_t hdr, inout metadata_t meta,
                    inout standard_metadata_t standard) {
    Settings() settings;
    BlockList() block_list;
    Select() selection;
    AddressGroups() address_groups;
    Dpi() dpi;
    Policy() policy;
    Forward() forward;

    apply {
        bool from_host = standard.ingress_port == HOST_PORT;
        if (from_host && meta.kind != WEIR_KIND_VERDICT && meta.kind != WEIR_KIND_FETCH) {
            DROP(standard);
            return;
        }

        meta.outcome = WEIR_OUTCOME_PERMITTED;
        meta.classes = 0;
        meta.match_id = 0;
        settings.apply(hdr, meta);
        block_list.apply(hdr, meta);
        selection.apply(hdr, meta);

        // A tap still inspects what a block list would have stopped.
        bool stopped = meta.outcome != WEIR_OUTCOME_PERMITTED && hdr.request.enforce != 0;
        bool is_ip = hdr.request.ip_version != 0 || hdr.request.shape != WEIR_SHAPE_WHOLE;
        if (from_host || (is_ip && !stopped && hdr.request.scope != SCOPE_NOTHING)) {
            address_groups.apply(hdr, meta);
            dpi.apply(hdr, meta);
        }

        if (hdr.host.isValid()) {
            standard.egress_spec = HOST_PORT;
        } else if (meta.kind == WEIR_KIND_FETCH) {
            // A fetch that the extern did not answer is no frame for the wire.
            DROP(standard);
        } else {
            if (meta.outcome == WEIR_OUTCOME_PERMITTED) {
                policy.apply(hdr, meta);
            }
            forward.apply(hdr, meta, standard);
        }
    }
}

control WeirEgress(inout headers_t hdr, inout metadata_t meta,
                   inout standard_metadata_t standard) {
    apply {}
}

// The extern takes checksum results from the port, and no action edits a frame.
control NoChecksums(inout headers_t hdr, inout metadata_t meta) {
    apply {}
}

V1Switch(WeirParser(), NoChecksums(), WeirIngress(), WeirEgress(), NoChecksums(), WeirDeparser())
    main;
