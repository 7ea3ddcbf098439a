#ifndef WEIR_ADDRESS_GROUPS_P4
#define WEIR_ADDRESS_GROUPS_P4

#define GROUPS_TABLE(table_name, table_name_text, table_id, field, set_groups)  \
    @id(table_id) @name(table_name_text)                                        \
    table table_name {                                                          \
        key = {                                                                 \
            meta.bank : exact @name("bank");                                    \
            field : lpm @name("address");                                       \
        }                                                                       \
        actions = { set_groups; }                                               \
        const default_action = set_groups(0);                                   \
        size = ADDRESS_GROUPS_SIZE;                                             \
    }

// The rules' address lists. Each list has a bit; the rule compiler writes these tables.
control AddressGroups(inout headers_t hdr, in metadata_t meta) {
    @id(ACTION_SET_SOURCE_GROUPS) @name(".set_source_groups")
    action set_source_groups(bit<32> groups) { hdr.request.source_groups = groups; }

    @id(ACTION_SET_DESTINATION_GROUPS) @name(".set_destination_groups")
    action set_destination_groups(bit<32> groups) { hdr.request.destination_groups = groups; }

    GROUPS_TABLE(source_v4, ".source_groups_v4", TABLE_SOURCE_GROUPS_V4, hdr.ipv4.source,
                 set_source_groups)
    GROUPS_TABLE(destination_v4, ".destination_groups_v4", TABLE_DESTINATION_GROUPS_V4,
                 hdr.ipv4.destination, set_destination_groups)
    GROUPS_TABLE(source_v6, ".source_groups_v6", TABLE_SOURCE_GROUPS_V6, hdr.ipv6.source,
                 set_source_groups)
    GROUPS_TABLE(destination_v6, ".destination_groups_v6", TABLE_DESTINATION_GROUPS_V6,
                 hdr.ipv6.destination, set_destination_groups)

    apply {
        if (hdr.ipv4.isValid()) {
            source_v4.apply();
            destination_v4.apply();
        } else if (hdr.ipv6.isValid()) {
            source_v6.apply();
            destination_v6.apply();
        }
    }
}

#endif
