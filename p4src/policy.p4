#ifndef WEIR_POLICY_P4
#define WEIR_POLICY_P4

// Decides on a packet from its matches. Priorities keep a harmless class from hiding a denied one.
control Policy(in headers_t hdr, inout metadata_t meta) {
    @id(ACTION_FOLLOW_RULE) @name(".follow_rule")
    action follow_rule() {
        meta.outcome = (meta.classes & WEIR_CLASS_DROP) != 0 ? (bit<8>)WEIR_OUTCOME_DENIED
                                                             : (bit<8>)WEIR_OUTCOME_PERMITTED;
    }

    @id(ACTION_PERMIT) @name(".permit")
    action permit() { meta.outcome = WEIR_OUTCOME_PERMITTED; }

    @id(ACTION_DENY) @name(".deny")
    action deny() { meta.outcome = WEIR_OUTCOME_DENIED; }

    @id(TABLE_POLICY) @name(".policy")
    table policy {
        key = {
            meta.classes : ternary @name("classes");
            meta.match_id : ternary @name("match_id");
            meta.destination : ternary @name("destination");
            hdr.request.destination_port : ternary @name("destination_port");
        }
        actions = { follow_rule; permit; deny; }
        default_action = follow_rule();
        size = POLICY_SIZE;
    }

    apply { policy.apply(); }
}

#endif
