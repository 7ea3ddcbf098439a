/* What the card's double reads on its standard input, and answers on its standard output. Numbers
 * are big-endian words, so that the double may run under an emulator.
 *
 *   WRITE    the name's size, the name, offset, size, the bytes
 *   PACKETS  count, then for each: whether it is from the host, seconds, nanoseconds, a packet
 *
 * A packet is the fields of its three headers, its length and its bytes. The packets of one command
 * run at once, each on a thread, and are answered in order with a packet each. */
#ifndef WEIR_DOUBLE_PROTOCOL_H
#define WEIR_DOUBLE_PROTOCOL_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#include "pif_fields.h"

#define COMMAND_WRITE 1
#define COMMAND_PACKETS 2

/* The fact sheet's line 262: an MTU of 9,216, and an Ethernet header with two tags. */
#define LONGEST_PACKET 9238u

static inline void put_word(FILE *file, uint32_t word)
{
    for (int shift = 24; shift >= 0; shift -= 8)
        putc_unlocked((int)(word >> shift & 0xff), file);
}

/* The caller looks at feof. */
static inline uint32_t get_word(FILE *file)
{
    uint32_t word = 0;

    for (int i = 0; i < 4; i++)
        word = word << 8 | (getc_unlocked(file) & 0xff);
    return word;
}

#endif
