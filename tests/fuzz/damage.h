/* Loads damaged copies of a bundle's images as the next generation. */
#ifndef WEIR_FUZZ_DAMAGE_H
#define WEIR_FUZZ_DAMAGE_H

#include "tests/fuzz/rig.h"

/* The folder has the sound images. */
void damage_open(const char *folder);

/* As `damage` in story.py describes. Only the first of an input counts. */
void damage_load(uint8_t image, struct bytes patches);

/* After rig_end. */
void damage_end(void);

#endif
