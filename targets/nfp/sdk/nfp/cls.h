/* Sheet 197. */
#ifndef WEIR_SDK_CLS_H
#define WEIR_SDK_CLS_H

#include <nfp.h>

void cls_read(__xread void *data, __cls void *address, size_t size);

#endif
