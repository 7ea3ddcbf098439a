#ifndef WEIR_MICROC_LOCK_H
#define WEIR_MICROC_LOCK_H

#include "microc/platform.h"

/* Takes all of `bits` or none, so that threads that want different sets cannot deadlock. */
int weir_try_lock(WEIR_MEM uint32_t *word, uint32_t bits);
void weir_lock(WEIR_MEM uint32_t *word, uint32_t bits);

#endif
