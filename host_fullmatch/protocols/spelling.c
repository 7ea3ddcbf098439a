#include "host_fullmatch/protocols/spelling.h"

#include <md5.h>

uint8_t *spell_decimal(uint8_t *out, uint64_t number)
{
    uint8_t digits[20];
    unsigned count = 0;

    do {
        digits[count++] = '0' + number % 10;
        number /= 10;
    } while (number > 0);
    while (count > 0)
        *out++ = digits[--count];
    return out;
}

uint8_t *spell_hex(uint8_t *out, struct bytes bytes, unsigned style)
{
    const char *digits = style & HEX_UPPER ? "0123456789ABCDEF" : "0123456789abcdef";

    for (uint32_t i = 0; i < bytes.length; i++) {
        if (i > 0 && style & HEX_COLONS)
            *out++ = ':';
        *out++ = digits[bytes.data[i] >> 4];
        *out++ = digits[bytes.data[i] & 15];
    }
    return out;
}

uint8_t *spell_md5(uint8_t *out, struct bytes bytes)
{
    uint8_t digest[MD5_DIGEST_LENGTH];
    MD5_CTX context;

    MD5Init(&context);
    MD5Update(&context, bytes.data, bytes.length);
    MD5Final(digest, &context);
    return spell_hex(out, (struct bytes){digest, sizeof digest}, HEX_LOWER);
}
