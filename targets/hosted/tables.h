#ifndef WEIR_HOSTED_TABLES_H
#define WEIR_HOSTED_TABLES_H

#include "microc/platform.h"

/* Opens an image and checks all that the extern takes on trust. Returns NULL, or what is wrong. */
const char *nic_tables_open(struct nic_image *tables, const void *data, size_t size);

#endif
