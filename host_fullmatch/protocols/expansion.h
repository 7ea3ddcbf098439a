/* Bounds the work of decompressing. A body earns a multiple of its own size, and takes any more
 * from a reserve that all flows share. */
#ifndef WEIR_HOST_EXPANSION_H
#define WEIR_HOST_EXPANSION_H

#include "host_fullmatch/protocols/parser.h"

/* One body's account. Begins zeroed. */
struct expansion {
    uint64_t credit;
    bool is_bomb;
};

void expansion_earn(struct expansion *expansion, uint32_t compressed_bytes);

/* How many of the `wanted` bytes may be decoded now. At 0 the suspect's verdict has failed. */
uint32_t expansion_room(struct session *session, struct expansion *expansion, uint32_t wanted);

/* For no more than there was room for. */
void expansion_pay(struct session *session, struct expansion *expansion, uint32_t decoded_bytes);

#endif
