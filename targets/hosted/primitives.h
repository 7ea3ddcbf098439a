/* The memory and hash primitives of every platform that has a C library. */
#ifndef WEIR_HOSTED_PRIMITIVES_H
#define WEIR_HOSTED_PRIMITIVES_H

#include <stdint.h>
#include <string.h>

#include "microc/flow_key.h"
#include "targets/hosted/keyed_hash.h"

#define WEIR_MEM
#define WEIR_LOCAL
#define WEIR_RARELY(condition) __builtin_expect(condition, 0)

#define weir_copy memcpy
#define weir_differ(a, b, length) (memcmp(a, b, length) != 0)
#define weir_zero(to, length) memset(to, 0, length)

#define weir_hash(words, secret) keyed_hash(words, WEIR_KEY_WORDS, secret)

#endif
