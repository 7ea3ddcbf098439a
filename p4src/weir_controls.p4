// All of Weir but its forwarding, for weir.p4 and for your own program.
// wire -> block list -> select -> dpi -> policy -> slow path -> your forwarding -> wire
#ifndef WEIR_CONTROLS_P4
#define WEIR_CONTROLS_P4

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
#include "rewriting.p4"
#include "honeypots.p4"
#include "policy.p4"
#include "slow_path.p4"
#include "delivery.p4"

// Sets `meta.is_to_forward`, or else has already dropped the frame or chosen its port.
// A frame may be back from the host, so `meta.wire_port` stands in for the ingress port.
control WeirInspect(inout headers_t hdr, inout metadata_t meta,
                    inout standard_metadata_t standard) {
    Settings() settings;
    BlockList() block_list;
    Select() selection;
    AddressGroups() address_groups;
    Dpi() dpi;
    RecallDiversion() recall_diversion;
    Policy() policy;
    ClearUrgent() clear_urgent;
    SlowPath() slow_path;
    Delivery() delivery;

    apply {
        bool is_for_extern = meta.kind == WEIR_KIND_VERDICT || meta.kind == WEIR_KIND_FETCH;
        bool is_settled = meta.kind == WEIR_KIND_RELEASE || meta.kind == WEIR_KIND_TALLY;
        if (IS_HOST_PORT(standard.ingress_port) && !is_for_extern && !is_settled &&
            (meta.kind != WEIR_KIND_OFFER || meta.parcel == 0)) {
            DROP(standard);
            return;
        }

        meta.classes = 0;
        meta.packet_classes = 0;
        meta.match_id = 0;
        meta.packet_match_id = 0;
        meta.classifier_id = 0;
        meta.flow_classifier_id = 0;
        meta.flow = 0;
        meta.direction = WEIR_TO_SERVER;
        meta.honeypot = 0;
        settings.apply(hdr, meta);

        if (is_settled) {
            meta.layer = WEIR_LAYER_NONE;
        } else {
            block_list.apply(hdr, meta);
            selection.apply(hdr, meta);
            if (!is_for_extern) {
                recall_diversion.apply(hdr, meta, standard);
            }
        }

        // A tap still inspects what a block list would have stopped.
        bool stopped = meta.outcome != WEIR_OUTCOME_PERMITTED && hdr.request.enforce != 0;
        bool is_ip = hdr.request.ip_version != 0 || hdr.request.shape != WEIR_SHAPE_WHOLE;
        if (is_for_extern ||
            (is_ip && !is_settled && !stopped && hdr.request.scope != SCOPE_NOTHING &&
             meta.layer != WEIR_LAYER_WRAPPER && meta.way == WAY_BY_OUTCOME)) {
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
            if (!is_settled) {
                policy.apply(hdr, meta, standard);
                if (HIDES_A_BYTE(hdr) && meta.outcome == WEIR_OUTCOME_PERMITTED) {
                    // What leaves for an offered packet is its fragments or its tunnel, unedited.
                    if (meta.parcel != 0) {
                        meta.outcome = WEIR_OUTCOME_FAULT;
                    } else {
                        clear_urgent.apply(hdr);
                    }
                }
            }
            if (meta.layer != WEIR_LAYER_NONE || meta.parcel != 0) {
                slow_path.apply(hdr, meta);
            }
            if (hdr.host.isValid()) {
                standard.egress_spec = HOST_PORT;
            } else {
                delivery.apply(hdr, meta, standard);
            }
        }
    }
}

control WeirEgress(inout headers_t hdr, inout metadata_t meta,
                   inout standard_metadata_t standard) {
    @id(ACTION_READDRESS) @name(".readdress")
    action readdress(bit<48> mac) { hdr.ethernet.destination = mac; }

    // For a collector that shares its port with other machines.
    @id(TABLE_COLLECTORS) @name(".collectors")
    table collectors {
        key = { standard.egress_port : exact @name("port"); }
        actions = { readdress; NoAction; }
        const default_action = NoAction();
        size = FORWARD_SIZE;
    }

    apply {
        if (IS_COPY(standard) || meta.way == WAY_COLLECTOR) {
            // A copy is of the frame as it came in, which may have been from the host.
            hdr.host.setInvalid();
            collectors.apply();
        } else if (IS_HOST_PORT(standard.egress_port)) {
            // The host would take a frame without our header for a message.
            if (!hdr.host.isValid()) {
                DROP(standard);
            }
        }
        BEFORE_EGRESS(hdr, standard)
    }
}

// The extern takes checksum results from the port, and an edit adjusts them itself.
control NoChecksums(inout headers_t hdr, inout metadata_t meta) {
    apply {}
}

#endif
