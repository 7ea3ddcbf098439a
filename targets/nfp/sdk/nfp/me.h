/* Sheet 203. */
#ifndef WEIR_SDK_ME_H
#define WEIR_SDK_ME_H

#include <nfp.h>

/* The C library has a `sleep` too. */
#define sleep me_sleep

uint64_t me_tsc_read(void);
void sleep(unsigned cycles);

#endif
