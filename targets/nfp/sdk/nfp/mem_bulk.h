/* Sheet 195-196. */
#ifndef WEIR_SDK_MEM_BULK_H
#define WEIR_SDK_MEM_BULK_H

#include <nfp.h>

void __mem_read8(__xread void *data, __mem40 void *address, size_t size, size_t max_size,
                 sync_t sync, SIGNAL *signal);
void __mem_read32(__xread void *data, __mem40 void *address, size_t size, size_t max_size,
                  sync_t sync, SIGNAL *signal);
void __mem_write8(__xwrite void *data, __mem40 void *address, size_t size, size_t max_size,
                  sync_t sync, SIGNAL *signal);
void __mem_write32(__xwrite void *data, __mem40 void *address, size_t size, size_t max_size,
                   sync_t sync, SIGNAL *signal);

#define mem_read32(data, address, size) \
    __mem_read32(data, address, size, WEIR_SDK_CONSTANT(size), ctx_swap, 0)

#endif
