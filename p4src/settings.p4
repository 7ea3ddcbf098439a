#ifndef WEIR_SETTINGS_P4
#define WEIR_SETTINGS_P4

// A table without keys: the control plane sets its default action.
control Settings(inout headers_t hdr, inout metadata_t meta) {
    @id(ACTION_CONFIGURE) @name(".configure")
    action configure(bit<1> enforce, bit<8> generation) {
        hdr.request.enforce = (bit<8>)enforce;
        meta.generation = generation;
        meta.bank = generation[0:0];
    }

    @id(TABLE_SETTINGS) @name(".settings")
    table settings {
        actions = { configure; }
        default_action = configure(0, 0);
    }

    apply { settings.apply(); }
}

#endif
