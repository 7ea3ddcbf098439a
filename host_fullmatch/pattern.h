/* Looks for one string in some bytes. */
#ifndef WEIR_HOST_PATTERN_H
#define WEIR_HOST_PATTERN_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

struct pattern {
    const uint8_t *bytes; /* In lower case when `nocase`. */
    size_t length;        /* Not 0. */
    bool nocase;
};

/* The bit in which a byte of the text may differ from this byte of the pattern. */
static inline uint8_t pattern_case_bit(const struct pattern *pattern, size_t i)
{
    return pattern->nocase && (uint8_t)(pattern->bytes[i] - 'a') < 26 ? 0x20 : 0;
}

/* Compares eight bytes from byte `i` of the pattern. */
static inline bool pattern_word_is_at(const struct pattern *pattern, size_t i, const uint8_t *text)
{
    typedef uint8_t eight_bytes __attribute__((vector_size(8)));
    eight_bytes wanted, found;
    memcpy(&wanted, pattern->bytes + i, sizeof wanted);
    memcpy(&found, text + i, sizeof found);
    if (pattern->nocase)
        found |= (eight_bytes)(wanted - 'a' < 26) & 0x20;
    return (uint64_t)found == (uint64_t)wanted;
}

static inline bool pattern_is_at(const struct pattern *pattern, const uint8_t *text)
{
    if (pattern->length >= sizeof(uint64_t)) {
        size_t last = pattern->length - sizeof(uint64_t);
        for (size_t i = 0; i < last; i += sizeof(uint64_t))
            if (!pattern_word_is_at(pattern, i, text))
                return false;
        return pattern_word_is_at(pattern, last, text);
    }
    for (size_t i = 0; i < pattern->length; i++)
        if ((text[i] | pattern_case_bit(pattern, i)) != pattern->bytes[i])
            return false;
    return true;
}

/* The first of `starts` positions where the pattern lies, or `starts`. */
size_t pattern_find(const struct pattern *pattern, const uint8_t *text, size_t starts);

#endif
