#ifndef WEIR_POLICY_P4
#define WEIR_POLICY_P4

#define METER_RED 2
#define NO_TREATMENT WEIR_TREATMENT_COUNT

// The digest. Its matches are those of one packet, and not those that stick to the flow.
struct match_report_t {
    bit<128> source;
    bit<128> destination;
    bit<16> source_port;
    bit<16> destination_port;
    bit<8> protocol;
    bit<32> match_id;
    bit<32> classifier_id;
    bit<32> classes;
    bit<8> outcome;
    bit<64> microseconds;
    bit<8> rule_set;
    // Bit n: the set's n-th classifier matched.
    bit<32> classifier_matches;
}

#define MATCH_KEY                                                       \
    meta.classes : ternary @name("classes");                            \
    meta.packet_classes : ternary @name("packet_classes");              \
    meta.flow_classifier_id : ternary @name("flow_classifier_id");      \
    meta.server : ternary @name("server");                              \
    meta.server_port : ternary @name("server_port");

// Decides on a packet from its matches. Priorities keep a harmless class from hiding a denied one.
// Marking and mirroring have tables of their own, so they add to a decision and never replace it.
control Policy(inout headers_t hdr, inout metadata_t meta, inout standard_metadata_t standard) {
    Divert() divert;

    bit<8> treatment;
    bit<8> colour;
    bit<1> has_copy;
    port_t copy_port;

    // Counts what was decided, whether or not it is enforced.
    @id(COUNTER_TREATMENTS) @name(".treatments")
    counter(WEIR_TREATMENT_COUNT, CounterType.packets) treatments;

    @id(METER_LIMITS) @name(".limits")
    meter(WEIR_METERS, MeterType.bytes) limits;

    @id(ACTION_FOLLOW_RULE) @name(".follow_rule")
    action follow_rule() {
        meta.outcome = (meta.classes & WEIR_CLASS_DROP) != 0 ? (bit<8>)WEIR_OUTCOME_DENIED
                                                             : (bit<8>)WEIR_OUTCOME_PERMITTED;
    }

    @id(ACTION_PERMIT) @name(".permit")
    action permit() { meta.outcome = WEIR_OUTCOME_PERMITTED; }

    @id(ACTION_DENY) @name(".deny")
    action deny() { meta.outcome = WEIR_OUTCOME_DENIED; }

    @id(ACTION_REPORT) @name(".report")
    action report(port_t port) {
        meta.outcome = WEIR_OUTCOME_DENIED;
        meta.port = port;
        treatment = WEIR_TREATMENT_REPORTED;
    }

    @id(ACTION_LIMIT) @name(".limit")
    action limit(bit<16> cell) {
        limits.execute_meter((bit<32>)cell, colour);
        treatment = WEIR_TREATMENT_WITHIN_LIMIT;
    }

    // A flow's handle picks one of the WEIR_FLOW_METERS cells from `cell` on.
    @id(ACTION_LIMIT_FLOWS) @name(".limit_flows")
    action limit_flows(bit<16> cell) {
        limits.execute_meter(
            ((bit<32>)cell + (meta.flow & (WEIR_FLOW_METERS - 1))) & (WEIR_METERS - 1), colour);
        treatment = WEIR_TREATMENT_WITHIN_LIMIT;
    }

    @id(ACTION_REDIRECT) @name(".redirect")
    action redirect(bit<8> honeypot, bit<32> seconds) {
        meta.outcome = WEIR_OUTCOME_DENIED;
        meta.honeypot = honeypot;
        meta.seconds = seconds;
    }

    @id(TABLE_POLICY) @name(".policy")
    table policy {
        key = {
            meta.classes : ternary @name("classes");
            meta.match_id : ternary @name("match_id");
            meta.destination : ternary @name("destination");
            hdr.request.destination_port : ternary @name("destination_port");
            meta.server : ternary @name("server");
            meta.server_port : ternary @name("server_port");
        }
        actions = { follow_rule; permit; deny; report; limit; limit_flows; redirect; }
        default_action = follow_rule();
        size = POLICY_SIZE;
    }

    @id(ACTION_MARK) @name(".mark")
    action mark(bit<6> dscp) { meta.mark = WEIR_MARKED | (bit<16>)dscp; }

    @id(TABLE_MARKING) @name(".marking")
    table marking {
        key = { MATCH_KEY }
        actions = { mark; NoAction; }
        const default_action = NoAction();
        size = MARKING_SIZE;
    }

    @id(ACTION_MIRROR) @name(".mirror")
    action mirror(port_t port) {
        has_copy = 1;
        copy_port = port;
    }

    @id(TABLE_MIRRORING) @name(".mirroring")
    table mirroring {
        key = { MATCH_KEY }
        actions = { mirror; NoAction; }
        const default_action = NoAction();
        size = MIRRORING_SIZE;
    }

    apply {
        treatment = NO_TREATMENT;
        colour = 0;
        has_copy = 0;
        copy_port = 0;
        if (meta.direction == WEIR_TO_CLIENT) {
            meta.server = meta.source;
            meta.server_port = hdr.request.source_port;
        } else {
            meta.server = meta.destination;
            meta.server_port = hdr.request.destination_port;
        }

        // Wrappers and fragments have no ports, so the policy waits for the packet in them.
        bool is_opaque = meta.layer == WEIR_LAYER_WRAPPER || meta.layer == WEIR_LAYER_FRAGMENT;
        if (meta.outcome == WEIR_OUTCOME_PERMITTED && meta.way == WAY_BY_OUTCOME &&
            (!is_opaque || meta.classes != 0)) {
            policy.apply();
        }
        if ((meta.classes | meta.flow_classifier_id | meta.packet_match_id) == 0 &&
            treatment == NO_TREATMENT && meta.honeypot == 0 && meta.way == WAY_BY_OUTCOME) {
            return;
        }

        if (colour == METER_RED) {
            meta.outcome = WEIR_OUTCOME_DENIED;
            treatment = WEIR_TREATMENT_OVER_LIMIT;
        } else if (meta.way == WAY_REPLY) {
            treatment = WEIR_TREATMENT_REPLIED;
        } else if (meta.honeypot != 0) {
            treatment = WEIR_TREATMENT_REDIRECTED;
        }
        if (treatment != NO_TREATMENT) {
            treatments.count((bit<32>)treatment);
        }

        if ((meta.classes | meta.flow_classifier_id) != 0) {
            if (meta.outcome == WEIR_OUTCOME_PERMITTED) {
                if (marking.apply().hit) {
                    treatments.count(WEIR_TREATMENT_MARKED);
                }
            }
            if (mirroring.apply().hit) {
                treatments.count(WEIR_TREATMENT_MIRRORED);
            }
        }
        if ((meta.packet_match_id | (meta.packet_classes & meta.logged_classes)) != 0) {
            digest<match_report_t>(
                1, {meta.source, meta.destination, hdr.request.source_port,
                    hdr.request.destination_port, hdr.request.protocol, meta.packet_match_id,
                    meta.classifier_id, meta.packet_classes, meta.outcome,
                    NOW_MICROSECONDS(meta, standard), hdr.request.rule_set,
                    hdr.result.classifier_matches});
        }

        if (hdr.request.enforce == 0) {
            meta.mark = 0;
            return;
        }
        if (meta.honeypot != 0 || meta.way == WAY_REPLY) {
            divert.apply(hdr, meta, standard);
        } else if (treatment == WEIR_TREATMENT_REPORTED) {
            // On the card a copy dies with its dropped original, so the frame itself goes there,
            // unless the host is waiting for it.
            if (meta.parcel == 0 && meta.layer == WEIR_LAYER_NONE) {
                meta.way = WAY_COLLECTOR;
            } else {
                has_copy = 1;
                copy_port = meta.port;
            }
        }
        if (has_copy == 1) {
            COPY_TO(standard, copy_port);
        }
    }
}

#endif
