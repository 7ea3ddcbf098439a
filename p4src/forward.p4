#ifndef WEIR_FORWARD_P4
#define WEIR_FORWARD_P4

control Forward(in metadata_t meta, inout standard_metadata_t standard) {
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

    apply { forward.apply(); }
}

#endif
