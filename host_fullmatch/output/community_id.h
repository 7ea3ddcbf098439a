/* The Community ID, by which other monitors name the same flow: version 1, with the seed 0. */
#ifndef WEIR_OUTPUT_COMMUNITY_ID_H
#define WEIR_OUTPUT_COMMUNITY_ID_H

#include "host_fullmatch/output/alert.h"

void community_id_add(struct text *text, const struct alert *alert);

#endif
