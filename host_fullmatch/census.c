#include "host_fullmatch/census.h"

#include <stdbool.h>
#include <stdlib.h>

#include "host_fullmatch/bloom.h"

#define ORDER 18

/* Padding and filler make one or two distinct bytes common, whatever the rules say. */
#define COST_OF_A_RUN 64

struct census {
    uint16_t counts[1 << ORDER];
};

static uint32_t place_of(const uint8_t *bytes)
{
    return four_bytes_at(bytes) * KEY_MULTIPLIER >> (32 - ORDER);
}

struct census *census_take(const struct db_image *db)
{
    struct census *census = calloc(1, sizeof *census);
    for (uint32_t i = 0; census && i < db->content_count; i++) {
        struct weir_span pattern = db->content[i].pattern;
        for (uint32_t at = 0; at + COUNTED_BYTES <= pattern.count; at++) {
            uint16_t *count = &census->counts[place_of(db->byte + pattern.first + at)];
            *count += *count < UINT16_MAX;
        }
    }
    return census;
}

static bool is_a_run(uint32_t four)
{
    return (uint16_t)four == four >> 16 || (uint16_t)four == (uint16_t)(four >> 8) ||
           (uint16_t)(four >> 8) == four >> 16;
}

uint32_t census_cost(const struct census *census, const uint8_t bytes[COUNTED_BYTES])
{
    return (census->counts[place_of(bytes)] + 1) *
           (is_a_run(four_bytes_at(bytes)) ? COST_OF_A_RUN : 1);
}
