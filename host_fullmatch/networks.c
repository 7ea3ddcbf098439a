#include "host_fullmatch/networks.h"

#include <rte_common.h>

void networks_fill(struct networks *networks, const struct db_image *db)
{
    uint32_t network = 0;
    DB_EACH (slice, db, slice, db->address_index->by_v4) {
        if (slice->rules.count == 0)
            continue;
        uint32_t last = slice + 1 < slice_end ? slice[1].start - 1 : UINT32_MAX;
        for (network = RTE_MAX(network, slice->start >> NETWORK_HOST_BITS);
             network <= last >> NETWORK_HOST_BITS; network++)
            networks->bits[network / 8] |= 1u << network % 8;
    }
}
