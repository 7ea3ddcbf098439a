#include "microc/lock.h"

int weir_try_lock(WEIR_MEM uint32_t *word, uint32_t bits)
{
    uint32_t taken = weir_test_and_set(word, bits) & bits;

    if (taken)
        weir_clear_bits(word, bits & ~taken);
    return !taken;
}

void weir_lock(WEIR_MEM uint32_t *word, uint32_t bits)
{
    while (!weir_try_lock(word, bits))
        weir_yield();
}
