/* SHA-512, as FIPS 180-4 defines it. */
#ifndef CLI_FORMATS_SHA512_H
#define CLI_FORMATS_SHA512_H

#include <stddef.h>
#include <stdint.h>

enum { SHA512_BLOCK_BYTES = 128, SHA512_DIGITS = 128 };

typedef struct sha512 {
    uint64_t state[8];
    int64_t size; /* Bytes so far. */
    uint8_t block[SHA512_BLOCK_BYTES];
} sha512;

void sha512_start(sha512 *hash);
void sha512_add(sha512 *hash, const uint8_t *bytes, size_t size);

/* In lower-case hexadecimal. */
void sha512_text(sha512 hash, char text[SHA512_DIGITS + 1]);

#endif
