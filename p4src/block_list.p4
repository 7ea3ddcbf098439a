#ifndef WEIR_BLOCK_LIST_P4
#define WEIR_BLOCK_LIST_P4

#define BLOCK_TABLE(table_name, table_name_text, table_id, field)  \
    @id(table_id) @name(table_name_text)                           \
    table table_name {                                             \
        key = { field : lpm @name("address"); }                    \
        actions = { block; NoAction; }                             \
        const default_action = NoAction();                         \
        size = BLOCK_LIST_SIZE;                                    \
    }

control BlockList(in headers_t hdr, inout metadata_t meta) {
    @id(ACTION_BLOCK) @name(".block")
    action block() { meta.outcome = WEIR_OUTCOME_BLOCK_LISTED; }

    BLOCK_TABLE(source_v4, ".block_source_v4", TABLE_BLOCK_SOURCE_V4, hdr.ipv4.source)
    BLOCK_TABLE(destination_v4, ".block_destination_v4", TABLE_BLOCK_DESTINATION_V4,
                hdr.ipv4.destination)
    BLOCK_TABLE(source_v6, ".block_source_v6", TABLE_BLOCK_SOURCE_V6, hdr.ipv6.source)
    BLOCK_TABLE(destination_v6, ".block_destination_v6", TABLE_BLOCK_DESTINATION_V6,
                hdr.ipv6.destination)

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
