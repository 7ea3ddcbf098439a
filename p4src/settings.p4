#ifndef WEIR_SETTINGS_P4
#define WEIR_SETTINGS_P4

// Tables without keys: the control plane sets their default actions.
control Settings(inout headers_t hdr, inout metadata_t meta) {
    @id(ACTION_CONFIGURE) @name(".configure")
    action configure(bit<1> enforce, bit<8> generation) {
        hdr.request.enforce = (bit<8>)enforce;
        hdr.request.generation = generation;
        meta.generation = generation;
        meta.bank = generation[0:0];
    }

    @id(TABLE_SETTINGS) @name(".settings")
    table settings {
        actions = { configure; }
        default_action = configure(0, 0);
    }

    @id(ACTION_SET_FAILURE) @name(".set_failure")
    action set_failure(bit<8> fails_open) { hdr.request.fails_open = fails_open; }

    @id(TABLE_FAILURE) @name(".failure")
    table failure {
        actions = { set_failure; }
        default_action = set_failure(0);
    }

    @id(ACTION_SET_HOST_STATE) @name(".set_host_state")
    action set_host_state(bit<8> condition) { hdr.request.host_state = condition; }

    // Written by whoever watches the host matcher.
    @id(TABLE_HOST_STATE) @name(".host_state")
    table host_state {
        actions = { set_host_state; }
        default_action = set_host_state(WEIR_HOST_UP);
    }

    @id(ACTION_CONFIGURE_CLASSES) @name(".configure_classes")
    action configure_classes(bit<32> final_classes, bit<32> logged_classes) {
        hdr.request.final_classes = final_classes;
        meta.logged_classes = logged_classes;
    }

    @id(TABLE_CLASS_SETTINGS) @name(".class_settings")
    table class_settings {
        actions = { configure_classes; }
        default_action = configure_classes(WEIR_CLASS_DROP, 0);
    }

    apply {
        settings.apply();
        failure.apply();
        host_state.apply();
        class_settings.apply();
    }
}

#endif
