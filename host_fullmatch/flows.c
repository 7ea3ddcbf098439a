#include "host_fullmatch/flows.h"

#include <stdlib.h>

bool flows_open(struct flows *flows, uint32_t handles, struct allowance *spent_memory)
{
    *flows = (struct flows){.by_handle = calloc(handles, sizeof(void *)),
                            .handles = handles,
                            .spent_memory = spent_memory};
    return flows->by_handle != NULL;
}

void flows_close(struct flows *flows)
{
    for (struct flow *flow = flows->allocated, *next; flow; flow = next) {
        next = flow->next_allocated;
        flows_reset(flows, flow, 0);
        free(flow);
    }
    free(flows->by_handle);
}

struct flow *flows_claim(struct flows *flows, const struct weir_host *header)
{
    struct flow *flow = flows->by_handle[header->flow];
    if (!flow && (flow = malloc(sizeof *flow))) {
        *flow = (struct flow){.serial = header->flow_serial, .next_allocated = flows->allocated};
        flows->allocated = flows->by_handle[header->flow] = flow;
    }
    return flow;
}

void flows_reset(struct flows *flows, struct flow *flow, uint32_t serial)
{
    free(flow->flowbits);
    free(flow->flowints);
    spent_free(flow->spent[0], flows->spent_memory);
    spent_free(flow->spent[1], flows->spent_memory);
    *flow = (struct flow){.serial = serial, .next_allocated = flow->next_allocated};
}
