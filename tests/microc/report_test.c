#include "targets/hosted/report.h"

#include <string.h>

#include "tests/microc/rig.h"

TEST(a_flow_is_described_from_its_client_whichever_end_leads_the_key)
{
    struct connection c = {1000, {1, 1}};
    struct weir_flow_summary flow;

    for (enum end first = CLIENT; first <= SERVER; first++) {
        start_engine(INLINE, 4, 64);
        settle(send_text(&c, first, 0, ATTACK));

        CHECK(!weir_describe_flow(&engine, 0, &flow) && !weir_describe_flow(&engine, 2, &flow));
        CHECK(weir_describe_flow(&engine, 1, &flow) && flow.protocol == WEIR_PROTOCOL_TCP);
        CHECK(flow.client.address[15] == 1 + first && flow.server.address[15] == 2 - first);
        CHECK((first == CLIENT ? flow.client : flow.server).port == 1000);
        CHECK(flow.client.stream_bytes == strlen(ATTACK) && !flow.server.stream_bytes);
        CHECK(!strcmp(flow.state, "established") && flow.match_id == ATTACK_SID);

        struct weir_pool_levels pools = weir_pool_levels(&engine);
        CHECK(pools.flows == 1 && pools.flow_capacity == 4 * WEIR_WAYS);
        CHECK(pools.blocks == 1 && pools.block_capacity == 63);
    }
}
