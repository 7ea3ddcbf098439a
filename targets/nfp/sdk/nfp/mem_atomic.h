/* Sheet 198-200. */
#ifndef WEIR_SDK_MEM_ATOMIC_H
#define WEIR_SDK_MEM_ATOMIC_H

#include <nfp.h>

void mem_bitclr(__xwrite void *data, __mem40 void *address, size_t size);
void mem_test_set(__xrw void *data, __mem40 void *address, size_t size);
void mem_test_add(__xrw void *data, __mem40 void *address, size_t size);
void mem_incr64(__mem40 void *address);

#endif
