/* Writes numbers and digests as text, for buffers that rules compare with text. */
#ifndef WEIR_HOST_SPELLING_H
#define WEIR_HOST_SPELLING_H

#include "host_fullmatch/protocols/growing.h"

#define MD5_TEXT_LENGTH 32

enum hex_style {
    HEX_LOWER = 0,
    HEX_UPPER = 1,
    HEX_COLONS = 2,
};

/* Each returns the end of what it wrote. */
uint8_t *spell_decimal(uint8_t *out, uint64_t number);
uint8_t *spell_hex(uint8_t *out, struct bytes bytes, unsigned style);
uint8_t *spell_md5(uint8_t *out, struct bytes bytes);

#endif
