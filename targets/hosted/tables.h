#ifndef WEIR_HOSTED_TABLES_H
#define WEIR_HOSTED_TABLES_H

#include "microc/state.h"

/* Opens an image and checks all that the extern takes on trust. Returns NULL, or what is wrong. */
const char *nic_tables_open(struct nic_image *tables, const void *data, size_t size);

/* Opens and checks both images of a generation, and gives the bank a new edition. Without
 * classifiers their size is 0. Copies of the bank may serve any number of engines, for as long as
 * the images stay. Returns NULL, or what is wrong, and then leaves the bank as it was. */
const char *weir_bank_open(struct weir_bank *bank, const void *tables, size_t tables_size,
                           const void *classifiers, size_t classifiers_size);

#endif
